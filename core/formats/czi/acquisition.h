#pragma once

#include "core/formats/czi/series.h"

namespace voxkiln {

/// Adds where and when a series was taken. Its shape and voxel size must be set.
void describeCziAcquisition(const CziFile& file, const CziMetadata& metadata,
                            const std::vector<CziBlock>& blocks, const CziLayout& layout,
                            FileContents& contents);

}  // namespace voxkiln
