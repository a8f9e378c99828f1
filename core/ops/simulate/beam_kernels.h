#pragma once

#include "core/device/kernel_spec.h"

namespace voxkiln {

/// As Grid in kernels/simulate/beam.cl. Pairs are x, y.
struct GridNumbers {
    std::array<float, 2> ratio, inverse, margin, last, dk, damping, scale;
};

/// One of that file's kernels, with its trial.
KernelSpec beamKernel(const std::string& name, DType input = DType::Complex64);

}  // namespace voxkiln
