#pragma once

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/fft/transform.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Moves index 0 to N / 2, rounded down, along each of `axes`. Keeps the type.
DeviceArray fftShift(Context& context, const DeviceArray& input, const FftAxes& axes = kEveryAxis);
/// Moves it back, which for an odd length is another move.
DeviceArray inverseFftShift(Context& context, const DeviceArray& input, const FftAxes& axes = kEveryAxis);

/// How far up each voxel moves.
Index3 fftShiftOf(const Index3& size, const FftAxes& axes, bool inverse);
Operation fftShiftOperation();

}  // namespace voxkiln
