#pragma once

#include "tests/core/support/reference.h"

namespace voxkiln::reference {

/// From an index of the result to a place in the input.
using Mapping = std::function<Vector3(double z, double y, double x)>;

/// The value at one place of the grid that `edge` extends, for SciPy's order 0, 1 or 3.
double sampleAt(const std::function<double(const Index3&)>& voxel, const Index3& size, const Vector3& place,
                int order, const Edge& edge);
Array warp(const Array& input, const Index3& size, const Mapping& mapping, int order, const Edge& edge);
Array binSums(const Array& input, const Index3& block);

}  // namespace voxkiln::reference
