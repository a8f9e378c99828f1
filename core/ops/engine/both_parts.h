#pragma once

#include <functional>

#include "core/device/context.h"
#include "core/ops/task.h"

namespace voxkiln {

/// The type that interpolation gives.
inline DType interpolatedType(DType input) {
    return input == DType::Complex64 ? input : DType::Float32;
}

using RealFunction = std::function<DeviceArray(const Patch& input, const Output& output, bool isImaginary)>;

/// Runs a linear function of real voxels: on each part in turn if the input is complex, else just once.
DeviceArray onBothParts(Context& context, const Patch& input, const Output& output,
                        const RealFunction& function);
/// `own`, and what onBothParts adds to it.
Scratch withBothParts(Scratch own, DType input, const Box3& inputBox, const Box3& box);

}  // namespace voxkiln
