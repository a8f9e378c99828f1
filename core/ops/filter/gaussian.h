#pragma once

#include "core/device/context.h"
#include "core/ops/engine/separable.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// The bell, or for a sigma above 0 its first or second derivative.
std::vector<float> gaussianWeights(double sigma, double truncate, int order = 0);
/// `sigma` is in voxels; 0 leaves an axis alone. The window ends at `truncate` sigmas.
SeparableFilter gaussianFilter(const Vector3& sigma, double truncate, const Border& border);

DeviceArray gaussian(Context& context, const DeviceArray& input, const Vector3& sigma, double truncate = 4,
                     const Border& border = {}, const Output& output = {});

Operation gaussianOperation();

}  // namespace voxkiln
