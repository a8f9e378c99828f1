#pragma once

#include "core/ops/fourier/fft.h"

namespace voxkiln {

/// As NumPy's rfftn: the half of the spectrum with x from 0 to N / 2. The axes must include x.
DeviceArray realFft(Context& context, const DeviceArray& input, const FftOptions& options = {});
/// As NumPy's irfftn, for the half spectrum of real voxels: float32, with rows of `width`.
DeviceArray inverseRealFft(Context& context, const DeviceArray& spectrum, std::int64_t width,
                           const FftOptions& options = {});

/// The floats in a complex64 array, in which a real plan (Transform::real) keeps the voxels.
DeviceArray floatsOf(const DeviceArray& complex);

}  // namespace voxkiln
