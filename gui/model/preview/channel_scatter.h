#pragma once

#include "core/ops/parameter.h"
#include "core/volume/volume.h"

namespace voxkiln {

/// How often each pair of values occurs in two channels.
struct ChannelScatter {
    static constexpr std::int64_t kMostBins = 128;

    std::array<std::int64_t, 2> channels{};
    std::array<Interval, 2> ranges;
    std::array<std::int64_t, 2> bins{1, 1};
    std::vector<std::int64_t> counts;  ///< the first channel runs faster

    /// Of the voxels that both have recorded, and that are not 0 in the mask, if there is one.
    static ChannelScatter of(const Volume& first, const Volume& second, const Volume* mask);
};

}  // namespace voxkiln
