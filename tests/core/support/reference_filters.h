#pragma once

#include "tests/core/support/reference.h"

namespace voxkiln::reference {

/// The voxel at any index, by the border rule.
double extendedAt(const Array& input, const Index3& index, const Edge& edge);
/// Calls `visit` with every offset of a box of this radius.
void forEachOffset(const Index3& radius, const std::function<void(const Index3&)>& visit);
Index3 plus(const Index3& a, const Index3& b);
Array combine(const Array& a, const Array& b, const std::function<double(double, double)>& function);
Array strided(const Array& input, const Index3& stride);
Array outerProduct(const std::array<std::vector<double>, 3>& factors);

Array convolve(const Array& input, const Array& kernel, const Edge& edge);
/// The derivative of this order along `axis` of a Gaussian blur.
Array gaussianDerivative(const Array& input, const Vector3& sigma, int axis, int order, const Edge& edge);
/// `kernels` are in raster order.
Array convolveVarying(const Array& input, const std::vector<Array>& kernels, const Index3& grid,
                      const Edge& edge);
/// Element `rank` of each sorted window. A reflected window leans to higher indices.
Array rankFilter(const Array& input, const Index3& window, std::int64_t rank, const Edge& edge,
                 bool reflected = false);

Array nonLocalMeans(const Array& input, double sigma, const Index3& patch, const Index3& search,
                    const Edge& edge);
Array bilateral(const Array& input, const Index3& radius, double sigmaIntensity, const Vector3& sigmaSpace,
                const Edge& edge);
Array totalVariation(const Array& input, double weight, int iterations);
double percentile(const Array& input, double percent);

/// Philox 4x32-10.
std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter, std::array<std::uint32_t, 2> key);

}  // namespace voxkiln::reference
