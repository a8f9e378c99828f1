#pragma once

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/ops/operation.h"

namespace voxkiln {

// `range` is the span of values that the data can take; by default that of the reference.

double peakSignalToNoise(Context& context, const DeviceArray& input, const DeviceArray& reference,
                         std::optional<double> range = {});
/// As scikit-image's, with a box of 7. `scaled` first fits the input's brightness and contrast to the
/// reference.
double structuralSimilarity(Context& context, const DeviceArray& input, const DeviceArray& reference,
                            std::optional<double> range = {}, bool scaled = false);

Operation psnrOperation();
Operation ssimOperation();

}  // namespace voxkiln
