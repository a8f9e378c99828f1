#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// One kernel for each of z, y and x.
using AxisKernels = std::array<std::vector<double>, 3>;

/// Convolves with the outer product of the three.
DeviceArray convolveSeparable(Context& context, const DeviceArray& input, const AxisKernels& kernels,
                              const Border& border = {}, const Output& output = {});

/// Up to `terms` outer products whose sum approaches the kernel, each the best for what the earlier ones
/// leave. In 2D they are the leading terms of its singular value decomposition.
std::vector<AxisKernels> separableSeries(std::vector<double> kernel, const Index3& size, std::int64_t terms);
DeviceArray convolveLowRank(Context& context, const DeviceArray& input,
                            const std::vector<AxisKernels>& series, const Border& border = {},
                            const Output& output = {});

Operation convolveSeparableOperation();
Operation convolveLowRankOperation();

}  // namespace voxkiln
