#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Where the kernels of a grid lie in one array.
enum class KernelLayout {
    Mosaic,  ///< side by side, as they lie in the stack
    Stack,   ///< one after another along z, with x running fastest
};

/// Each kernel belongs to the centre of its block of the stack, and the results of neighbouring kernels are
/// blended linearly. The stack need not divide by the grid.
DeviceArray convolveVarying(Context& context, const DeviceArray& input, const DeviceArray& kernels,
                            const Index3& grid, KernelLayout layout, const Border& border = {},
                            const Output& output = {});

Operation convolveVaryingOperation();

}  // namespace voxkiln
