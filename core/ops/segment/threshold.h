#pragma once

#include "core/device/context.h"
#include "core/ops/engine/distribution.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"
#include "core/ops/pieces.h"

namespace voxkiln {

/// 1 where a voxel is above `value`, else 0, as uint8. A NaN is not above anything.
DeviceArray threshold(Context& context, const DeviceArray& input, double value, const Output& output = {});

/// The same for a sweep, as uint32.
Field above(const Sweep& sweep, const Field& input, double value);

/// The value that splits the histogram into the two most distinct classes. NaN if it is empty.
double otsuThreshold(const Histogram& histogram);

Operation thresholdOperation();

}  // namespace voxkiln
