#pragma once

#include <vector>

#include "core/device/context.h"
#include "core/device/device_array.h"

namespace voxkiln {

/// Sums over one block, of a fixed stack f, a moving one m, and their slopes. Three that start at a name are
/// for z, y and x.
struct BlockMoments {
    enum Moment {
        kCount,
        kFixedSquared,
        kMovingSquared,
        kProduct,
        kSlopeByFixed,           ///< f's slope times f
        kSlopeByMoving = 7,      ///< f's slope times m
        kSlopeBySlope = 10,      ///< f's times m's, along the same axis
        kSlopeByNextSlope = 13,  ///< along an axis and the next, averaged over both ways round
        kMoments = 16
    };

    Vector3 centre{};
    std::array<double, kMoments> sums{};
};

/// For two float32 arrays of one size, in which NaN is missing. Blocks without a voxel are left out.
/// With `centresColumns`, each column along z loses its mean within the block, and with it any pattern that
/// the camera adds to every plane.
std::vector<BlockMoments> blockMoments(Context& context, const DeviceArray& fixed, const DeviceArray& moving,
                                       const Index3& block, bool centresColumns);

}  // namespace voxkiln
