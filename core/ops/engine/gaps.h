#pragma once

#include "core/ops/engine/region.h"
#include "core/ops/engine/separable.h"

// Averages that leave out what is missing: voxels outside the recorded region, NaN and infinity.

namespace voxkiln {

/// `filter`, whose weights add up to 1, over the voxels that are there. A missing voxel gets that average
/// too, if they have most of its weight, and else stays. Far from any gap the bits are the plain filter's.
DeviceArray averageAroundGaps(Context& context, const Tile& tile, const SeparableFilter& filter,
                              const Region& region, const Index3& stackSize);
Scratch scratchAroundGaps(const SeparableFilter& filter, const Index3& inputSize, const Index3& resultSize);

/// `box` as float32, with each missing voxel taken from the nearest that are there.
Patch withGapsFilled(Context& context, const Patch& patch, const Box3& box, const Region& region);
Scratch scratchToFillGaps(const Index3& size);

}  // namespace voxkiln
