#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"
#include "core/ops/task.h"

namespace voxkiln {

/// As scipy.ndimage.convolve: the kernel is flipped and not normalised, and its centre is at size / 2.
DeviceArray convolve(Context& context, const DeviceArray& input, const DeviceArray& kernel,
                     const Border& border = {}, const Output& output = {});

Parameter kernelParameter(const std::string& help);
/// A task that reads a reflected window of its first input and all of its second.
TiledTask kernelTask(const Arguments& arguments, const Index3& window);
/// For the self-test: a kernel of 2 x 3 x 5 with one voxel set, which doubles the input and shifts it.
KnownAnswer knownShiftByKernel(const std::string& settings);

Operation convolveOperation();

}  // namespace voxkiln
