#pragma once

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/ops/operation.h"

namespace voxkiln {

struct Spot {
    Index3 voxel{};
    Vector3 position{};   ///< the top of a parabola along each axis
    double strength = 0;  ///< the difference of Gaussians at `voxel`
};

/// The peaks of the difference of Gaussians of `sigma` and 1.6 `sigma` that are above `threshold` and the
/// highest within `separation`, in raster order. All are in voxels.
std::vector<Spot> findSpots(Context& context, const DeviceArray& input, const Vector3& sigma,
                            double threshold, const Index3& separation = {1, 1, 1});

Operation spotsOperation();

}  // namespace voxkiln
