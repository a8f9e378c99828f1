#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Chambolle's algorithm for a fixed number of iterations, as in scikit-image.
DeviceArray totalVariation(Context& context, const DeviceArray& input, double weight,
                           std::int64_t iterations = 50, const Output& output = {});

Operation totalVariationOperation();

}  // namespace voxkiln
