#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Of an even number of voxels, the upper of the middle two.
DeviceArray median(Context& context, const DeviceArray& input, const Index3& window,
                   const Border& border = {}, const Output& output = {});

Operation medianOperation();

}  // namespace voxkiln
