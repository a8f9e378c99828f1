#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Maps `low` to 0 and `high` to 1. If they are equal, it only subtracts `low`.
DeviceArray rescale(Context& context, const DeviceArray& input, double low, double high, bool clip = false,
                    const Output& output = {});

Operation normalizeOperation();

}  // namespace voxkiln
