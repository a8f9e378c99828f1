#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Weights are exp(-D / sigma^2), with D the mean squared difference between two patches.
DeviceArray nonLocalMeans(Context& context, const DeviceArray& input, double sigma, const Index3& patchRadius,
                          const Index3& searchRadius, const Border& border = {BorderMode::Nearest},
                          const Output& output = {});
/// Both sigmas are the textbook ones, exp(-d^2 / 2 sigma^2).
DeviceArray bilateral(Context& context, const DeviceArray& input, const Index3& radius, double sigmaIntensity,
                      const Vector3& sigmaSpace, const Border& border = {BorderMode::Nearest},
                      const Output& output = {});

Operation nonLocalMeansOperation();
Operation bilateralOperation();

}  // namespace voxkiln
