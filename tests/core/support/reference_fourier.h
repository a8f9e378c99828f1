#pragma once

#include <complex>

#include "tests/core/support/reference.h"

namespace voxkiln::reference {

using Complex = std::complex<double>;

/// With an imaginary part of 0.
Array asComplex(const Array& real);
Array mapComplex(const Array& complex, double (*function)(Complex));
/// By the defining sum, along the axes that are named, such as "zx".
Array dft(const Array& complex, const std::string& axes, bool inverse);
Array fftShift(const Array& input, const std::string& axes, bool inverse, bool isComplex);
/// Asymmetric, exact in float32, and with magnitudes that sum to 1 at most.
Array signedKernel(const Index3& size);
Array integral(const Array& input);
/// One value of the transform of a complex64 volume along all axes.
Complex dftAt(const Volume& input, const Index3& frequency);

}  // namespace voxkiln::reference
