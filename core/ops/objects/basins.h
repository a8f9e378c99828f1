#pragma once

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
    std::optional<Field> depths;   ///< uint32. Of equal heights, the one with less counts as higher
    bool keepsAllSaddles = false;  ///< for a rule of merging that looks at more than heights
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
    /// The highest first. Unless all are kept, one between basins that higher ones connect is left out.
    std::vector<Saddle> saddles;

    const Peak& peakOf(std::uint32_t id) const { return peaks[id - firstPeak]; }
    std::size_t ids() const { return firstPeak + peaks.size(); }
};

/// Gives each open voxel of `ids` the id at the end of its steepest ascent: a given one, which is below
/// `firstPeak`, or else that of a new peak.
Basins findBasins(const Sweep& sweep, const Landscape& landscape, const Store& ids,
                  std::uint32_t firstPeak = kFirstBasin);

/// Going down the saddles, joins two sets unless `staysApart` says so. It gets the id of each set's highest
/// peak, the higher first. Given basins are higher than any.
DisjointSets mergeBasins(
    const Basins& basins,
    const std::function<bool(std::uint32_t higher, std::uint32_t lower, double saddle)>& staysApart);

}  // namespace voxkiln
