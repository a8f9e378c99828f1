#pragma once

#include <vector>

#include "core/volume/box.h"

namespace voxkiln {

/// Cuts a volume into blocks from its first corner on. The last along an axis may be shorter.
struct BlockGrid {
    Index3 size;
    Index3 block;

    /// The fewest blocks of at most `largest` voxels, as even as they can be.
    static BlockGrid over(const Index3& size, const Index3& largest);

    /// The hull of the blocks that `box` touches.
    Box3 covering(const Box3& box) const;
    /// The blocks of such a hull, in whichever indices it is given.
    std::vector<Box3> blocksOf(const Box3& covered) const;
};

}  // namespace voxkiln
