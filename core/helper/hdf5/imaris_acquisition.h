#pragma once

#include "core/formats/file_source.h"
#include "core/helper/hdf5/object.h"

namespace voxkiln {

/// Reads the voxel size, place, times and optics from /DataSetInfo. The shape and type must be set.
void readImarisAcquisition(const Hdf5Object& info, FileContents& contents);

}  // namespace voxkiln
