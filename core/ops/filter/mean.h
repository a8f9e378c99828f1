#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Sums of integers are exact, so an integer result is the true mean, rounded half to even.
DeviceArray mean(Context& context, const DeviceArray& input, const Index3& window, const Border& border = {},
                 const Output& output = {});

Operation meanOperation();

}  // namespace voxkiln
