#pragma once

#include "core/device/context.h"
#include "core/ops/tile.h"

namespace voxkiln {

struct Spot {
    Index3 voxel{};
    Vector3 position{};   ///< the top of a parabola along each axis
    double strength = 0;  ///< the response at `voxel`
};

/// The voxels of `box` above `threshold` that are the highest within `separation`, in raster order.
/// `response` holds their surroundings too, as far as they are in the stack.
std::vector<Spot> spotsIn(Context& context, const Patch& response, const Box3& box, double threshold,
                          const Index3& separation);

}  // namespace voxkiln
