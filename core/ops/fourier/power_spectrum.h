#pragma once

#include "core/ops/fourier/fft.h"

namespace voxkiln {

/// log10(1 + |F|^2) as float32, with frequency 0 in the middle.
DeviceArray logPowerSpectrum(Context& context, const DeviceArray& input, const FftOptions& options = {});

Operation powerSpectrumOperation();

}  // namespace voxkiln
