#pragma once

#include "core/device/context.h"
#include "core/fft/transform.h"
#include "core/ops/operation.h"
#include "core/ops/task.h"

namespace voxkiln {

struct FftOptions {
    FftAxes axes = kEveryAxis;
    FftLibrary library = FftLibrary::Auto;
};

// As NumPy's fftn and ifftn, for any lengths. The input may be real; the result is complex64.
DeviceArray fft(Context& context, const DeviceArray& input, const FftOptions& options = {});
DeviceArray inverseFft(Context& context, const DeviceArray& input, const FftOptions& options = {});
// The same in a complex64 array.
void fftInPlace(Context& context, const DeviceArray& array, const FftOptions& options = {});
void inverseFftInPlace(Context& context, const DeviceArray& array, const FftOptions& options = {});

/// A step that gives the transform of its input, as complex64.
TiledTask fftTask(const Arguments& arguments, bool inverse);
Operation fftOperation();

}  // namespace voxkiln
