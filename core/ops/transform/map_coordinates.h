#pragma once

#include "core/ops/engine/warp.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// For z, y and x: where each voxel of the result lies in the input. An axis of length 1 in an array repeats.
/// Along an axis without an array, a voxel stays at its own index.
using CoordinateArrays = std::array<std::optional<DeviceArray>, 3>;

/// With `relative`, the arrays are added to the voxel's own index.
DeviceArray mapCoordinates(Context& context, const DeviceArray& input, const CoordinateArrays& coordinates,
                           bool relative = false, const Sampling& sampling = {}, const Output& output = {});

Operation mapCoordinatesOperation();

}  // namespace voxkiln
