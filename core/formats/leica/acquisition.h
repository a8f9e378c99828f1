#pragma once

#include "core/formats/leica/layout.h"

namespace voxkiln {

/// Adds the voxel size, place, time, channel names and optics of one of the image's series. The shape and the
/// type must be set.
void describeLeicaAcquisition(const LeicaImage& image, const LeicaLayout& layout, std::int64_t series,
                              FileContents& contents);

}  // namespace voxkiln
