#pragma once

#include <cmath>

#include "core/device/device_info.h"
#include "core/pipeline/plan.h"

namespace voxkiln {

/// A stage costs a transfer each way, and perhaps a file.
inline constexpr double kWasteWorthAStage = 2;

struct TileLimits {
    std::uint64_t budget = 0;
    /// Whether to cut a box that would fit into slabs anyway, so that transfers overlap with kernels.
    bool streams = true;
    /// For several devices. There are fewer if more would be tiny or mostly halo.
    std::size_t leastTiles = 1;
};

struct Tiling {
    Index3 tile{};
    /// The work with these tiles, over the work without their halos. Infinite if no tile fits.
    double waste = 1;
    std::uint64_t bytesNeeded = 0;

    bool fits() const { return std::isfinite(waste); }
    /// Throws DoesNotFit, in the name of `step`.
    void requireFit(const NodeFrame& step, const DeviceInfo& device, std::uint64_t budget) const;
    /// With z running fastest.
    std::vector<Box3> tilesOf(const Box3& box) const;
};

/// The tiles that waste least on halos within the limits, or else the smallest that were tried.
Tiling chooseTiling(const NodeFrame& of, const Box3& box, const Plan::Shortcuts& shortcuts,
                    const DeviceInfo& device, const TileLimits& limits);

/// Whether one plan on its own stays within the limits.
bool fitsAlone(const Plan& plan, const DeviceInfo& device, const TileLimits& limits);

/// Each tile cut in two across its longest axis.
std::vector<Box3> halved(std::span<const Box3> tiles);

}  // namespace voxkiln
