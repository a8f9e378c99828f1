#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

// The difference of two integers is exact until it is converted to the result's type, float32 by default.

/// `otherRegion` of `other` lies over the output's region. An axis of length 1 in it repeats.
DeviceArray subtract(Context& context, const DeviceArray& input, const DeviceArray& other,
                     const Box3& otherRegion, const Output& output = {});
DeviceArray subtract(Context& context, const DeviceArray& input, double number, const Output& output = {});

Operation subtractOperation();

}  // namespace voxkiln
