#pragma once

#include "tests/core/support/reference.h"

namespace voxkiln::reference {

/// Asymmetric on every axis, with its peak at half its size. It does not sum to 1.
Array lopsidedPsf(const Index3& size);
/// From a flat start. Along the axes that do not repeat, it also estimates what lies beyond the edge.
Array richardsonLucy(const Array& input, const Array& psf, int iterations,
                     const std::array<bool, 3>& repeats = {});
/// Of a stack that repeats, with the Laplacian as regulariser.
Array wiener(const Array& input, const Array& psf, double weight);

}  // namespace voxkiln::reference
