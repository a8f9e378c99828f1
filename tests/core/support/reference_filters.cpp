#include "tests/core/support/reference_filters.h"

#include <algorithm>
#include <cmath>

namespace voxkiln::reference {
namespace {

/// The input with a margin, so that windows need no border rule.
class Margined {
public:
    Margined(const Array& input, const Index3& margin, const Edge& edge)
        : margin_(margin), array_(Array::from(plus(input.size, plus(margin, margin)), [&](const Index3& at) {
              return extendedAt(input, {at[0] - margin[0], at[1] - margin[1], at[2] - margin[2]}, edge);
          })) {}

    double at(const Index3& index) const { return array_.at(plus(index, margin_)); }

private:
    Index3 margin_;
    Array array_;
};

Array weightedMean(const Margined& input, const Index3& size, const Index3& radius,
                   const std::function<double(const Index3& at, const Index3& offset)>& weightOf) {
    return Array::from(size, [&](const Index3& at) {
        double sum = 0;
        double weights = 0;
        forEachOffset(radius, [&](const Index3& offset) {
            const double weight = weightOf(at, offset);
            sum += weight * input.at(plus(at, offset));
            weights += weight;
        });
        return sum / weights;
    });
}

}  // namespace

double extendedAt(const Array& input, const Index3& index, const Edge& edge) {
    return windowAt([&](const Index3& at) { return input.at(at); }, input.size, index, {1, 1, 1}, edge,
                    sumOf);
}

void forEachOffset(const Index3& radius, const std::function<void(const Index3&)>& visit) {
    for (std::int64_t z = -radius[0]; z <= radius[0]; ++z) {
        for (std::int64_t y = -radius[1]; y <= radius[1]; ++y) {
            for (std::int64_t x = -radius[2]; x <= radius[2]; ++x) {
                visit({z, y, x});
            }
        }
    }
}

Index3 plus(const Index3& a, const Index3& b) {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

Array combine(const Array& a, const Array& b, const std::function<double(double, double)>& function) {
    return Array::from(a.size, [&](const Index3& at) { return function(a.at(at), b.at(at)); });
}

Array strided(const Array& input, const Index3& stride) {
    const auto length = [&](int axis) { return (input.size[axis] - 1) / stride[axis] + 1; };
    return Array::from({length(0), length(1), length(2)}, [&](const Index3& at) {
        return input.at({at[0] * stride[0], at[1] * stride[1], at[2] * stride[2]});
    });
}

Array outerProduct(const std::array<std::vector<double>, 3>& factors) {
    return Array::from(
        {std::ssize(factors[0]), std::ssize(factors[1]), std::ssize(factors[2])},
        [&](const Index3& at) { return factors[0][at[0]] * factors[1][at[1]] * factors[2][at[2]]; });
}

Array convolve(const Array& input, const Array& kernel, const Edge& edge) {
    const Index3 size = kernel.size;
    const Margined margined(input, size, edge);
    return Array::from(input.size, [&](const Index3& at) {
        double sum = 0;
        for (std::int64_t i = 0; i < product(size); ++i) {
            sum += kernel.values[i] *
                   margined.at(plus(at, {size[0] / 2 - i / size[2] / size[1],
                                         size[1] / 2 - i / size[2] % size[1], size[2] / 2 - i % size[2]}));
        }
        return sum;
    });
}

Array gaussianDerivative(const Array& input, const Vector3& sigma, int axis, int order, const Edge& edge) {
    std::array factors{gaussianWeights(sigma[0]), gaussianWeights(sigma[1]), gaussianWeights(sigma[2])};
    const double variance = sigma[axis] * sigma[axis];
    double offset = -static_cast<double>(factors[axis].size() - 1) / 2;
    for (double& weight : factors[axis]) {
        weight *= variance == 0 ? 0
                  : order == 1  ? -offset / variance
                                : (offset * offset - variance) / (variance * variance);
        ++offset;
    }
    return convolve(input, outerProduct(factors), edge);
}

Array convolveVarying(const Array& input, const std::vector<Array>& kernels, const Index3& grid,
                      const Edge& edge) {
    const auto hat = [&](int axis, std::int64_t cell, std::int64_t index) {
        const auto centre = [&](std::int64_t g) {
            const std::int64_t middle =
                (g * input.size[axis] / grid[axis] + (g + 1) * input.size[axis] / grid[axis]) / 2;
            return static_cast<double>(middle);
        };
        const auto at = static_cast<double>(index);
        const double rising = cell == 0 ? 1 : (at - centre(cell - 1)) / (centre(cell) - centre(cell - 1));
        const double falling =
            cell + 1 == grid[axis] ? 1 : (centre(cell + 1) - at) / (centre(cell + 1) - centre(cell));
        return std::clamp(std::min(rising, falling), 0.0, 1.0);
    };
    Array total = map(input, [](double) { return 0; });
    for (std::int64_t g = 0; g < product(grid); ++g) {
        const Array blurred = convolve(input, kernels[g], edge);
        total = Array::from(input.size, [&](const Index3& at) {
            return total.at(at) + blurred.at(at) * hat(0, g / grid[2] / grid[1], at[0]) *
                                      hat(1, g / grid[2] % grid[1], at[1]) * hat(2, g % grid[2], at[2]);
        });
    }
    return total;
}

Array rankFilter(const Array& input, const Index3& window, std::int64_t rank, const Edge& edge,
                 bool reflected) {
    const Margined margined(input, window, edge);
    const std::int64_t sign = reflected ? -1 : 1;
    return Array::from(input.size, [&](const Index3& at) {
        std::vector<double> values =
            Array::from(window, [&](const Index3& t) {
                return margined.at(plus(at, {sign * (t[0] - window[0] / 2), sign * (t[1] - window[1] / 2),
                                             sign * (t[2] - window[2] / 2)}));
            }).values;
        std::ranges::nth_element(values, values.begin() + rank);
        return values[rank];
    });
}

Array nonLocalMeans(const Array& input, double sigma, const Index3& patch, const Index3& search,
                    const Edge& edge) {
    const Margined f(input, plus(patch, search), edge);
    return weightedMean(f, input.size, search, [&](const Index3& at, const Index3& offset) {
        double sum = 0;
        double count = 0;
        forEachOffset(patch, [&](const Index3& p) {
            const double difference = f.at(plus(at, p)) - f.at(plus(plus(at, p), offset));
            sum += difference * difference;
            ++count;
        });
        return std::exp(-sum / count / (sigma * sigma));
    });
}

Array bilateral(const Array& input, const Index3& radius, double sigmaIntensity, const Vector3& sigmaSpace,
                const Edge& edge) {
    const Margined f(input, radius, edge);
    return weightedMean(f, input.size, radius, [&](const Index3& at, const Index3& offset) {
        double exponent = std::pow((f.at(plus(at, offset)) - f.at(at)) / sigmaIntensity, 2);
        for (int axis = 0; axis < 3; ++axis) {
            exponent += std::pow(static_cast<double>(offset[axis]) / sigmaSpace[axis], 2);
        }
        return std::exp(-exponent / 2);
    });
}

Array totalVariation(const Array& input, double weight, int iterations) {
    const double step =
        0.5 / static_cast<double>(std::ranges::count_if(input.size, [](std::int64_t n) { return n > 1; }));
    const Array zero = map(input, [](double) { return 0; });
    std::array field{zero, zero, zero};
    const auto moved = [](Index3 at, int axis, int by) {
        at[axis] += by;
        return at;
    };
    Array image = input;
    for (int iteration = 0; iteration < iterations; ++iteration) {
        image = Array::from(input.size, [&](const Index3& at) {
            double value = input.at(at);
            for (int axis = 0; axis < 3; ++axis) {
                value += (at[axis] > 0 ? field[axis].at(moved(at, axis, -1)) : 0) - field[axis].at(at);
            }
            return value;
        });
        const auto slope = [&](const Index3& at, int axis) {
            return at[axis] + 1 < input.size[axis] ? image.at(moved(at, axis, 1)) - image.at(at) : 0;
        };
        for (int axis = 0; axis < 3; ++axis) {
            field[axis] = Array::from(input.size, [&](const Index3& at) {
                return (field[axis].at(at) - step * slope(at, axis)) /
                       (1 + step / weight * std::hypot(slope(at, 0), slope(at, 1), slope(at, 2)));
            });
        }
    }
    return image;
}

double percentile(const Array& input, double percent) {
    std::vector<double> sorted = input.values;
    std::ranges::sort(sorted);
    const double position = percent / 100 * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    return sorted[below] + (position - std::floor(position)) *
                               (sorted[std::min(below + 1, sorted.size() - 1)] - sorted[below]);
}

std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter, std::array<std::uint32_t, 2> key) {
    for (int round = 0; round < 10; ++round) {
        const std::uint64_t first = std::uint64_t{0xD2511F53} * counter[0];
        const std::uint64_t second = std::uint64_t{0xCD9E8D57} * counter[2];
        counter = {static_cast<std::uint32_t>(second >> 32) ^ counter[1] ^ key[0],
                   static_cast<std::uint32_t>(second),
                   static_cast<std::uint32_t>(first >> 32) ^ counter[3] ^ key[1],
                   static_cast<std::uint32_t>(first)};
        key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
    }
    return counter;
}

}  // namespace voxkiln::reference
