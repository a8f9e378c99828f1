#pragma once

#include "core/device/kernel_spec.h"

// The kernels around Fourier transforms, each with its trial.

namespace voxkiln {

KernelSpec loadBlockKernel(DType input);
KernelSpec multiplySpectraKernel();
KernelSpec storeBlockKernel(DType result);
KernelSpec logPowerKernel(DType result);
KernelSpec completeSpectrumKernel();

}  // namespace voxkiln
