#include "core/ops/fourier/block_grid.h"

#include <algorithm>

namespace voxkiln {

BlockGrid BlockGrid::over(const Index3& size, const Index3& largest) {
    BlockGrid grid{size, {}};
    for (const Axis axis : kAxes) {
        grid.block[axis] = divideRoundingUp(size[axis], divideRoundingUp(size[axis], largest[axis]));
    }
    return grid;
}

Box3 BlockGrid::covering(const Box3& box) const {
    Box3 covered;
    for (const Axis axis : kAxes) {
        covered[axis] = {box[axis].begin / block[axis] * block[axis],
                         std::min(roundUp(box[axis].end, block[axis]), size[axis])};
    }
    return covered;
}

std::vector<Box3> BlockGrid::blocksOf(const Box3& covered) const {
    std::vector<Box3> blocks;
    for (std::int64_t z = covered[kZ].begin; z < covered[kZ].end; z += block[kZ]) {
        for (std::int64_t y = covered[kY].begin; y < covered[kY].end; y += block[kY]) {
            for (std::int64_t x = covered[kX].begin; x < covered[kX].end; x += block[kX]) {
                blocks.push_back(intersection(Box3::at({z, y, x}, block), covered));
            }
        }
    }
    return blocks;
}

}  // namespace voxkiln
