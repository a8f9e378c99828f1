#pragma once

#include "core/ops/finding.h"

namespace voxkiln {

/// The tiles of a mosaic. The first is the step's input 1.
struct TilePlan {
    std::vector<VolumeInfo> tiles;
    std::vector<Vector3> places;  ///< of their first voxels, in voxels
    double doubt = 0;             ///< how far off those may be, as a share of a tile
    bool isFromStage = false;     ///< so its axes may not be the camera's
};

struct PlacedTiles {
    std::vector<Vector3> places;
    std::vector<std::optional<double>> qualities;  ///< unset for a tile that matches no neighbour
    std::string stageAxes;                         ///< how they differ from the camera's, if they do
    std::size_t groups = 0;                        ///< of tiles that match among themselves
};

/// The pairs of tiles that lie side by side.
std::vector<std::pair<std::size_t, std::size_t>> neighbouringTiles(const TilePlan& plan);

/// Matches each tile with its neighbours, and finds the places that suit all matches best.
PlacedTiles placeTiles(const Inspection& inspection, TilePlan plan, Frame frame);

}  // namespace voxkiln
