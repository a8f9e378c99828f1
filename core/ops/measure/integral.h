#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// The sum of all voxels at or before each one, on all axes. It is uint64 or int64 for integers, and exact;
/// floats are summed with about 48 bits and give float32. The sums start at the corner of `output.region`.
DeviceArray integralImage(Context& context, const DeviceArray& input, const Output& output = {});

Operation integralOperation();

}  // namespace voxkiln
