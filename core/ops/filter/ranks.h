#pragma once

#include "core/device/context.h"
#include "core/ops/engine/rank.h"
#include "core/ops/operation.h"

namespace voxkiln {

// Their functions over device arrays are applyRank and applyRankToBlocks.

/// The rank that SciPy's percentile filter takes. A negative percentile counts from the top.
std::int64_t rankOfPercentile(double percentile, std::int64_t count);

Operation percentileOperation();
Operation rankOperation();
Operation sliceMedianOperation();
Operation rankDownscaleOperation();

}  // namespace voxkiln
