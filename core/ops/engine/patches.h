#pragma once

#include <optional>

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"

namespace voxkiln {

/// A weighted mean of each voxel's surroundings, in which the weight falls as exp(-D / sigma^2) with D the
/// mean squared difference between the patches around the two voxels.
struct PatchFilter {
    Index3 patchRadius{};
    Index3 searchRadius{};
    /// If set, patches are single voxels, and the weight also falls with distance: the bilateral filter.
    std::optional<Vector3> sigmaInSpace;
    Border border;

    Index3 window() const;
    /// Throws UsageError for radii that no device would finish.
    void check() const;
    Scratch scratch(const Index3& resultSize) const;
};

DeviceArray applyPatches(Context& context, const DeviceArray& input, const PatchFilter& filter, double sigma,
                         const Output& output = {});

}  // namespace voxkiln
