#pragma once

#include "tests/core/support/reference.h"

namespace voxkiln::reference {

/// Connected voxels of equal value other than 0, numbered in raster order.
Array components(const Array& input, int connectivity);
/// From each voxel other than 0 to the nearest with another value.
Array distances(const Array& labels, const Vector3& step);
Array objectProbability(const Array& labels, const Vector3& step);
Array watershed(const Array& heights, const Array& seeds, const Array& mask, int connectivity);
Array split(const Array& mask, double prominence, const Vector3& step, int connectivity);
/// 1 at the tops.
Array maxima(const Array& input, double prominence, int connectivity);
Array fillHoles(const Array& mask);
Array filterObjects(const Array& labels, double leastVoxels, double mostVoxels, bool keepAtEdge);
Array starDistances(const Array& labels, const Vector3& ray, const Index3& grid);
/// Tables, with a row along x for each object or spot in `box`.
Array measureObjects(const Array& labels, const Array& intensities, const Vector3& step, const Box3& box);
Array spots(const Array& input, double sigma, double threshold, const Box3& box);

}  // namespace voxkiln::reference
