#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// A user's OpenCL C, which defines `float filter(Window window, __global const float* parameters)`.
/// kernels/custom/window.cl has what it sees.
struct CustomFilter {
    std::string source;
    std::string options;  ///< for the compiler
    std::vector<double> parameters;
    Index3 halo{};
    Border border;
};

/// Throws DeviceError, with the compiler's log, if it does not build. `origin` is where the array lies in its
/// stack.
DeviceArray applyCustom(Context& context, const DeviceArray& input, const CustomFilter& filter,
                        const Output& output = {}, const Index3& origin = {});

Operation customOperation();

}  // namespace voxkiln
