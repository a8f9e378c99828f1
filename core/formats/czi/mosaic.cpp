#include "core/formats/czi/mosaic.h"

#include <algorithm>
#include <map>

namespace voxkiln {
namespace {

/// The parts of rectangles that lie outside `cover`.
std::vector<Box3> uncoveredParts(const std::vector<Box3>& rectangles, const Box3& cover) {
    std::vector<Box3> parts;
    for (Box3 rest : rectangles) {
        const Box3 hidden = intersection(rest, cover);
        if (hidden.empty()) {
            parts.push_back(rest);
            continue;
        }
        for (const Axis axis : {kY, kX}) {
            for (const Range side :
                 {Range{rest[axis].begin, hidden[axis].begin}, Range{hidden[axis].end, rest[axis].end}}) {
                if (side.size() > 0) {
                    parts.push_back(rest);
                    parts.back()[axis] = side;
                }
            }
            rest[axis] = hidden[axis];
        }
    }
    return parts;
}

}  // namespace

std::vector<std::vector<Box3>> visibleParts(const std::vector<Box3>& tiles) {
    // In a grid of cells as large as any tile, only those of neighbouring cells can overlap.
    std::int64_t height = 1;
    std::int64_t width = 1;
    for (const Box3& tile : tiles) {
        height = std::max(height, tile[kY].size());
        width = std::max(width, tile[kX].size());
    }
    std::map<std::pair<std::int64_t, std::int64_t>, std::vector<const Box3*>> above;
    std::vector<std::vector<Box3>> visible(tiles.size());
    for (std::size_t i = tiles.size(); i-- > 0;) {
        const Box3& tile = tiles[i];
        const std::int64_t row = tile[kY].begin / height;
        const std::int64_t column = tile[kX].begin / width;
        visible[i] = {tile};
        for (int neighbour = 0; neighbour < 9; ++neighbour) {
            for (const Box3* cover : above[{row + neighbour / 3 - 1, column + neighbour % 3 - 1}]) {
                if (!intersection(tile, *cover).empty()) {
                    visible[i] = uncoveredParts(visible[i], *cover);
                }
            }
        }
        if (!visible[i].empty()) {
            above[{row, column}].push_back(&tile);
        }
    }
    return visible;
}

}  // namespace voxkiln
