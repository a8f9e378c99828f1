#pragma once

#include "core/ops/engine/warp.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Reverses the axes that are true.
DeviceArray flip(Context& context, const DeviceArray& input, const std::array<bool, 3>& axes,
                 const Output& output = {});

Operation flipOperation();

}  // namespace voxkiln
