#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

enum class Projection { Maximum, Minimum, Mean, Sum };

/// Collapses `axis` of the output's region to length 1.
DeviceArray project(Context& context, const DeviceArray& input, Axis axis, Projection method,
                    const Output& output = {});

Operation projectOperation();

}  // namespace voxkiln
