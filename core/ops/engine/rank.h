#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"

namespace voxkiln {

/// One work-item searches a whole window, and must finish well within a display watchdog's patience.
inline constexpr std::int64_t kLargestRankWindow = 1 << 18;

/// One element of each sorted window. A NaN stays NaN, and counts as minus infinity for its neighbours.
struct RankFilter {
    Index3 window{1, 1, 1};
    std::int64_t rank = 0;  ///< from 0, the lowest
    Border border;

    /// Throws UsageError if the filter cannot run on this type.
    void check(DType input) const;
    Scratch scratch(DType input, const Index3& resultSize) const;
    Scratch scratchForBlocks(DType input, const Index3& resultSize) const;
};

DeviceArray applyRank(Context& context, const DeviceArray& input, const RankFilter& filter,
                      const Output& output = {});

/// One result for each whole window-sized block of the output's region.
DeviceArray applyRankToBlocks(Context& context, const DeviceArray& input, const RankFilter& filter,
                              const Output& output = {});

}  // namespace voxkiln
