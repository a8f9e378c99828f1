#pragma once

#include "core/device/kernel_spec.h"

namespace voxkiln {

/// One of kernels/restore/deconvolution.cl, with its trial.
KernelSpec deconvolutionKernel(const std::string& name, DType input = DType::Float32);

}  // namespace voxkiln
