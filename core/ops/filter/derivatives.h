#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

// Sigmas are in voxels, and derivatives are per voxel. An axis whose sigma is 0 has no part in them.

DeviceArray differenceOfGaussians(Context& context, const DeviceArray& input, const Vector3& sigma,
                                  const Vector3& wideSigma, const Border& border = {},
                                  const Output& output = {});
DeviceArray gaussianLaplace(Context& context, const DeviceArray& input, const Vector3& sigma,
                            const Border& border = {}, const Output& output = {});
DeviceArray gradientMagnitude(Context& context, const DeviceArray& input, const Vector3& sigma,
                              const Border& border = {}, const Output& output = {});
DeviceArray unsharpMask(Context& context, const DeviceArray& input, const Vector3& sigma, double amount,
                        const Border& border = {}, const Output& output = {});

Operation differenceOfGaussiansOperation();
Operation gaussianLaplaceOperation();
Operation gradientMagnitudeOperation();
Operation unsharpMaskOperation();

}  // namespace voxkiln
