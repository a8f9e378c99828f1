#pragma once

#include "core/ops/engine/warp.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// `box` must lie inside the input.
DeviceArray crop(Context& context, const DeviceArray& input, const Box3& box, const Output& output = {});

Operation cropOperation();

}  // namespace voxkiln
