#pragma once

#include <array>
#include <vector>

#include "core/ops/restore/float_stack.h"

namespace voxkiln {

/// Weights along z, y and x.
using Taps = std::array<std::vector<float>, 3>;

/// Only where all taps fall inside, so the result is smaller.
FloatStack correlated(FloatStack box, const Taps& taps);

// Differences that leave white noise as large as it was, and little of a specimen. Both have one size.

/// Of the finest detail, which a microscope does not pass.
Taps finestDifferences(const Index3& size);
/// Of coarser detail, where noise that neighbours share shows too.
Taps coarserDifferences(const Index3& size);

/// Their squares: the brightness that those differences get their shot noise from.
Taps squared(Taps taps);

/// Even weights over the same voxels.
Taps meanUnder(Taps taps);

/// Of the values that are not NaN. 0 if there is none.
double medianMagnitude(const std::vector<float>& values);

}  // namespace voxkiln
