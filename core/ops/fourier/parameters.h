#pragma once

#include "core/fft/transform.h"
#include "core/ops/arguments.h"

// The settings that the Fourier steps share.

namespace voxkiln {

Parameter fftAxesParameter();
FftAxes fftAxesOf(const Arguments& arguments);
Parameter fftLibraryParameter();

}  // namespace voxkiln
