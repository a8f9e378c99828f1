#pragma once

#include "core/formats/nd2/loops.h"

namespace voxkiln {

/// Adds where and when a series was taken. `picture` describes the file's first frame. The shape and the
/// voxel size must be set.
void describeNd2Acquisition(const Nd2File& file, const Nd2Sequence& sequence, const Nd2Variant& picture,
                            FileContents& contents);

}  // namespace voxkiln
