#pragma once

#include "core/ops/engine/warp.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// `order` has the axes of the input that become z, y and x, as for NumPy's transpose.
DeviceArray transpose(Context& context, const DeviceArray& input, const std::array<Axis, 3>& order,
                      const Output& output = {});

Operation transposeOperation();

}  // namespace voxkiln
