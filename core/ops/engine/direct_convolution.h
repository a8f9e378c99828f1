#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"

namespace voxkiln {

/// One work-item sums a whole kernel, and must finish well within a display watchdog's patience.
inline constexpr std::int64_t kLargestDirectKernel = 1 << 22;

/// Throws UsageError if it is too large.
void checkDirectKernel(const Index3& kernelSize);
Scratch directConvolutionScratch(const Index3& kernelSize, const Index3& resultSize);

/// True convolution with `kernelBox` of `kernel`, which is not normalised. Its centre is at size / 2.
DeviceArray convolveDirectly(Context& context, const DeviceArray& input, const DeviceArray& kernel,
                             const Box3& kernelBox, const Border& border, const Output& output = {});

}  // namespace voxkiln
