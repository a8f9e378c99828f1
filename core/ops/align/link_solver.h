#pragma once

#include <vector>

#include "core/volume/box.h"

namespace voxkiln {

/// A measured offset between two tiles, in voxels.
struct TileLink {
    std::size_t first = 0;
    std::size_t second = 0;
    Vector3 offset{};  ///< of the second from the first
    Vector3 error{};
    double quality = 0;
};

/// The tiles that links hold together, in order.
std::vector<std::vector<std::size_t>> linkedGroups(std::size_t tiles, const std::vector<TileLink>& links);

/// The places that fit the links best. It removes the links that contradict the others. The first tile that
/// has a link keeps its planned place, and so do those without any. Further groups keep their middles.
std::vector<Vector3> solveLinks(const std::vector<Vector3>& planned, std::vector<TileLink>& links);

}  // namespace voxkiln
