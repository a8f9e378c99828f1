#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

enum class ComplexPart { Magnitude, Phase, Real, Imaginary };

/// Gives float32. The phase is in radians, from -pi to pi. A real input has an imaginary part of 0.
DeviceArray complexPart(Context& context, const DeviceArray& input, ComplexPart part,
                        const Output& output = {});

Operation complexOperation();

}  // namespace voxkiln
