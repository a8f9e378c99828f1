#pragma once

#include "core/device/context.h"
#include "core/ops/engine/distribution.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// 1 where a voxel is above `value`, else 0, as uint8. A NaN is not above anything.
DeviceArray threshold(Context& context, const DeviceArray& input, double value, const Output& output = {});

/// 1 where a voxel is more than `offset` above the Gaussian blur of `sigma` voxels.
DeviceArray localThreshold(Context& context, const DeviceArray& input, const Vector3& sigma, double offset,
                           const Output& output = {});

/// The value that splits the histogram into the two most distinct classes. NaN if it is empty.
double otsuThreshold(const Histogram& histogram);

Operation thresholdOperation();

}  // namespace voxkiln
