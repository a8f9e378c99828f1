#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/ops/convolve/separable.h"

namespace voxkiln {
namespace {

constexpr int kMostSweeps = 300;

template <class Visit>
void forEachWeight(const Index3& size, Visit visit) {
    std::size_t position = 0;
    for (Index3 at{}; at[kZ] < size[kZ]; ++at[kZ]) {
        for (at[kY] = 0; at[kY] < size[kY]; ++at[kY]) {
            for (at[kX] = 0; at[kX] < size[kX]; ++at[kX]) {
                visit(position++, at);
            }
        }
    }
}

/// Alternating least squares, from the largest weight. The factors have length 1; the result is their scale.
double fitOuterProduct(const std::vector<double>& kernel, const Index3& size, AxisKernels& factors) {
    const auto largest = static_cast<std::size_t>(
        std::ranges::max_element(kernel, {}, [](double weight) { return std::abs(weight); }) -
        kernel.begin());
    const Index3 start{static_cast<std::int64_t>(largest) / size[kX] / size[kY],
                       static_cast<std::int64_t>(largest) / size[kX] % size[kY],
                       static_cast<std::int64_t>(largest) % size[kX]};
    for (const Axis axis : kAxes) {
        // A little of every index, so that the start is not at right angles to the best fit.
        factors[axis].resize(size[axis]);
        for (std::int64_t i = 0; i < size[axis]; ++i) {
            factors[axis][i] = i == start[axis] ? 1 : 1e-3 / static_cast<double>(i + 1);
        }
    }
    double scale = 0;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
        const double before = scale;
        for (const Axis axis : kAxes) {
            const int first = (axis + 1) % 3;
            const int second = (axis + 2) % 3;
            std::vector<double>& factor = factors[axis];
            std::ranges::fill(factor, 0);
            forEachWeight(size, [&](std::size_t position, const Index3& at) {
                factor[at[axis]] +=
                    kernel[position] * factors[first][at[first]] * factors[second][at[second]];
            });
            scale = std::sqrt(std::inner_product(factor.begin(), factor.end(), factor.begin(), 0.0));
            if (scale == 0) {
                return 0;
            }
            std::ranges::transform(factor, factor.begin(), [&](double weight) { return weight / scale; });
        }
        if (std::abs(scale - before) <= 1e-15 * scale) {
            break;
        }
    }
    return scale;
}

}  // namespace

std::vector<AxisKernels> separableSeries(std::vector<double> kernel, const Index3& size, std::int64_t terms) {
    if (std::ssize(kernel) != product(size) ||
        !std::ranges::all_of(kernel, [](double weight) { return std::isfinite(weight); })) {
        throw UsageError("the kernel has a value that is not a finite number");
    }
    std::vector<AxisKernels> series;
    double firstScale = 0;
    while (std::ssize(series) < terms) {
        AxisKernels factors;
        const double scale = fitOuterProduct(kernel, size, factors);
        firstScale = std::max(firstScale, scale);
        if (!series.empty() && scale <= 1e-12 * firstScale) {
            break;
        }
        std::ranges::transform(factors[kX], factors[kX].begin(),
                               [&](double weight) { return weight * scale; });
        forEachWeight(size, [&](std::size_t position, const Index3& at) {
            kernel[position] -= factors[kZ][at[kZ]] * factors[kY][at[kY]] * factors[kX][at[kX]];
        });
        series.push_back(std::move(factors));
    }
    return series;
}

}  // namespace voxkiln
