#pragma once

#include "core/ops/engine/warp.h"

namespace voxkiln {

struct LaidTile {
    std::size_t input = 0;
    VolumeInfo info;
    Vector3 place{};  ///< of its first voxel, in the mosaic's voxels

    /// The voxels of the mosaic that it has a value for.
    Box3 box() const;
};

/// Computes any box of the mosaic that `result` describes, and blends the tiles where they overlap.
TiledTask fusionTask(const VolumeInfo& result, const std::vector<LaidTile>& tiles,
                     Interpolation interpolation);

}  // namespace voxkiln
