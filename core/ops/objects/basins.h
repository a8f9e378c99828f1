#pragma once

#include <cmath>

#include "core/ops/objects/disjoint_sets.h"
#include "core/ops/pieces.h"

// The engine of every watershed. The device finds the basins and the passes between them; what to merge is
// then decided on that small graph.

namespace voxkiln {

/// The id of a voxel whose basin is still to be found. 0 is outside, and basins count from 2.
inline constexpr std::uint32_t kOpenVoxel = 1;
inline constexpr std::uint32_t kFirstBasin = 2;

struct Landscape {
    Field heights;  ///< float32 without NaN or -0. What is outside must be lower than all that is inside
    int connectivity = 1;
    std::optional<Field> depths;  ///< uint32. Of equal heights, the one with less counts as higher
};

struct Basins {
    struct Peak {
        float height = 0;
        Index3 voxel{};
    };
    struct Saddle {
        float height = 0;
        std::uint32_t a = 0;
        std::uint32_t b = 0;
    };

    std::uint32_t firstPeak = kFirstBasin;  ///< the id of the first peak's basin
    std::vector<Peak> peaks;                ///< in raster order
    /// The highest first. One between basins that higher ones connect is left out.
    std::vector<Saddle> saddles;

    std::size_t ids() const { return firstPeak + peaks.size(); }
};

/// Gives each open voxel of `ids` the id at the end of its steepest ascent: a given one, which is below
/// `firstPeak`, or else that of a new peak.
Basins findBasins(const Sweep& sweep, const Landscape& landscape, const Store& ids,
                  std::uint32_t firstPeak = kFirstBasin);

inline constexpr float kHeightOfGivenBasins = HUGE_VALF;

/// Going down the saddles, joins two sets unless `staysApart` says so of the lower of their highest peaks.
DisjointSets mergeBasins(const Basins& basins,
                         const std::function<bool(double peak, double saddle)>& staysApart);

}  // namespace voxkiln
