#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

// A window that holds a NaN gives NaN.
DeviceArray minimum(Context& context, const DeviceArray& input, const Index3& window,
                    const Border& border = {}, const Output& output = {});
DeviceArray maximum(Context& context, const DeviceArray& input, const Index3& window,
                    const Border& border = {}, const Output& output = {});

Operation minimumOperation();
Operation maximumOperation();

}  // namespace voxkiln
