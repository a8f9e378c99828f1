#include "tests/core/support/reference.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace voxkiln::reference {
namespace {

using Line = std::vector<double>;

/// Folds the index back one step at a time. -1 means the constant.
std::int64_t inside(std::int64_t index, std::int64_t length, const std::string& mode) {
    while (index < 0 || index >= length) {
        if (mode == "constant") {
            return -1;
        }
        if (mode == "nearest" || length == 1) {
            return index < 0 ? 0 : length - 1;
        }
        if (mode == "wrap") {
            index += index < 0 ? length : -length;
        } else if (mode == "reflect") {
            index = index < 0 ? -1 - index : 2 * length - 1 - index;
        } else {
            index = index < 0 ? -index : 2 * length - 2 - index;
        }
    }
    return index;
}

double extended(const Line& line, std::int64_t index, const Edge& edge) {
    const std::int64_t position = inside(index, std::ssize(line), edge.mode);
    return position < 0 ? edge.cval : line[position];
}

Array alongAxis(const Array& input, int axis, std::int64_t length,
                const std::function<Line(const Line&)>& change) {
    Index3 size = input.size;
    size[axis] = length;
    std::map<Index3, Line> lines;
    return Array::from(size, [&](const Index3& index) {
        Index3 start = index;
        start[axis] = 0;
        Line& line = lines[start];
        if (line.empty()) {
            for (Index3 at = start; at[axis] < input.size[axis]; ++at[axis]) {
                line.push_back(input.at(at));
            }
            line = change(line);
        }
        return line[index[axis]];
    });
}

double cubicSpline(double distance) {
    const double d = std::abs(distance);
    return d < 1 ? 2.0 / 3 - d * d + d * d * d / 2 : d < 2 ? std::pow(2 - d, 3) / 6 : 0;
}

/// Solves (c[i-1] + 4 c[i] + c[i+1]) / 6 = f[i] by iteration.
Line splineCoefficients(const Line& samples) {
    Line coefficients = samples;
    for (int sweep = 0; sweep < 40; ++sweep) {
        for (std::size_t i = 1; i + 1 < samples.size(); ++i) {
            coefficients[i] = (6 * samples[i] - coefficients[i - 1] - coefficients[i + 1]) / 4;
        }
    }
    return coefficients;
}

Line resampled(const Line& line, std::int64_t length, int order) {
    constexpr std::int64_t kPad = 30;
    Line padded;
    for (std::int64_t i = -kPad; i < std::ssize(line) + kPad; ++i) {
        padded.push_back(extended(line, i, {"nearest"}));
    }
    padded = order == 3 ? splineCoefficients(padded) : padded;
    Line result(length);
    for (std::int64_t i = 0; i < length; ++i) {
        const double at =
            (static_cast<double>(i) + 0.5) * static_cast<double>(line.size()) / static_cast<double>(length) -
            0.5 + kPad;
        const auto nearest = static_cast<std::int64_t>(std::floor(at + 0.5));
        result[i] = order == 0 ? padded[nearest] : 0;
        for (std::int64_t j = nearest - 2; j <= nearest + 2 && order > 0; ++j) {
            const double distance = at - static_cast<double>(j);
            result[i] +=
                padded[j] * (order == 3 ? cubicSpline(distance) : std::max(1 - std::abs(distance), 0.0));
        }
    }
    return result;
}

bool anyNan(const Line& values) {
    return std::ranges::any_of(values, [](double value) { return std::isnan(value); });
}

}  // namespace

Array Array::of(const Volume& volume, Frame frame) {
    if (volume.info().dtype == DType::Complex64) {
        const Shape& shape = volume.info().shape;
        Array parts{{shape.space[0], shape.space[1], 2 * shape.space[2]}};
        const std::int64_t count = product(shape.space);
        for (const auto voxel :
             volume.voxels<std::complex<float>>().subspan((frame.t * shape.c + frame.c) * count, count)) {
            parts.values.insert(parts.values.end(), {voxel.real(), voxel.imag()});
        }
        return parts;
    }
    return from(volume.info().shape.space, [&](const Index3& index) { return volume.at(frame, index); });
}

Array Array::from(const Index3& size, const std::function<double(const Index3&)>& valueAt) {
    Array array{size};
    for (std::int64_t i = 0; i < product(size); ++i) {
        array.values.push_back(valueAt({i / size[2] / size[1], i / size[2] % size[1], i % size[2]}));
    }
    return array;
}

double Array::largestMagnitude() const {
    double largest = 0;
    for (const double value : values) {
        largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    }
    return largest;
}

double sumOf(Line& values) {
    return static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L));
}

double meanOf(Line& values) {
    return sumOf(values) / static_cast<double>(values.size());
}

double minimumOf(Line& values) {
    return anyNan(values) ? std::nan("") : std::ranges::min(values);
}

double maximumOf(Line& values) {
    return anyNan(values) ? std::nan("") : std::ranges::max(values);
}

double medianOf(Line& values) {
    std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
    return values[values.size() / 2];
}

double windowAt(const std::function<double(const Index3&)>& voxel, const Index3& size, const Index3& centre,
                const Index3& window, const Edge& edge, Reducer reduce) {
    std::array<std::vector<std::int64_t>, 3> indices;
    for (int axis = 0; axis < 3; ++axis) {
        for (std::int64_t offset = 0; offset < window[axis]; ++offset) {
            indices[axis].push_back(inside(centre[axis] - window[axis] / 2 + offset, size[axis], edge.mode));
        }
    }
    Line values;
    values.reserve(product(window));
    for (const std::int64_t z : indices[0]) {
        for (const std::int64_t y : indices[1]) {
            for (const std::int64_t x : indices[2]) {
                values.push_back(z < 0 || y < 0 || x < 0 ? edge.cval : voxel({z, y, x}));
            }
        }
    }
    return reduce(values);
}

Array windowFilter(const Array& input, const Index3& window, const Edge& edge, Reducer reduce) {
    const std::function<double(const Index3&)> voxel = [&](const Index3& index) { return input.at(index); };
    return Array::from(input.size, [&](const Index3& index) {
        return windowAt(voxel, input.size, index, window, edge, reduce);
    });
}

Line gaussianWeights(double sigma, double truncate) {
    const int radius = static_cast<int>(std::floor(truncate * sigma + 0.5));
    Line weights;
    for (int t = -radius; t <= radius; ++t) {
        weights.push_back(radius == 0 ? 1 : std::exp(-t * t / (2 * sigma * sigma)));
    }
    const double sum = sumOf(weights);
    std::ranges::transform(weights, weights.begin(), [&](double weight) { return weight / sum; });
    return weights;
}

Array gaussian(const Array& input, const Vector3& sigma, const Edge& edge, double truncate) {
    Array result = input;
    for (int axis = 0; axis < 3; ++axis) {
        const Line weights = gaussianWeights(sigma[axis], truncate);
        result = alongAxis(result, axis, input.size[axis], [&](const Line& line) {
            Line blurred(line.size());
            for (std::int64_t i = 0; i < std::ssize(line); ++i) {
                for (std::int64_t t = 0; t < std::ssize(weights); ++t) {
                    blurred[i] += weights[t] * extended(line, i + t - std::ssize(weights) / 2, edge);
                }
            }
            return blurred;
        });
    }
    return result;
}

Array zoom(const Array& input, const Index3& size, int order, bool antialias) {
    Vector3 sigma{};
    for (int axis = 0; axis < 3 && antialias && order > 0; ++axis) {
        sigma[axis] =
            std::max(static_cast<double>(input.size[axis]) / static_cast<double>(size[axis]) - 1, 0.0) / 2;
    }
    Array result = gaussian(input, sigma, {"nearest"});
    for (int axis = 0; axis < 3; ++axis) {
        result = alongAxis(result, axis, size[axis],
                           [&](const Line& line) { return resampled(line, size[axis], order); });
    }
    return result;
}

Array project(const Array& input, int axis, Reducer reduce) {
    return alongAxis(input, axis, 1, [&](Line line) { return Line{reduce(line)}; });
}

Array map(const Array& input, const std::function<double(double)>& function) {
    return Array::from(input.size, [&](const Index3& index) { return function(input.at(index)); });
}

Array above(const Array& input, double limit) {
    return map(input, [&](double value) { return value > limit ? 1 : 0; });
}

Array difference(const Array& a, const Array& b) {
    return Array::from(a.size, [&](const Index3& index) {
        return a.at(index) - b.at({index[0] % b.size[0], index[1] % b.size[1], index[2] % b.size[2]});
    });
}

double otsu(const Array& input, bool isInteger) {
    Line finite = input.values;
    std::erase_if(finite, [](double value) { return !std::isfinite(value); });
    const auto [lowest, highest] = std::ranges::minmax(finite);
    const double width = (highest - lowest) / 256;
    std::map<double, double> counts;
    for (const double value : finite) {
        ++counts[isInteger ? value
                           : lowest + width * (std::min(std::floor((value - lowest) / width), 255.0) + 0.5)];
    }
    // The split with the least variance within the two classes.
    double best = lowest;
    long double leastSpread = HUGE_VALL;
    for (const auto& candidate : counts) {
        std::array<std::array<long double, 3>, 2> moments{};
        for (const auto& [value, count] : counts) {
            auto& sums = moments[value > candidate.first ? 1 : 0];
            const long double above = value - lowest;
            sums = {sums[0] + count, sums[1] + count * above, sums[2] + count * above * above};
        }
        long double spread = 0;
        for (const auto& [count, sum, squares] : moments) {
            spread += count > 0 ? squares - sum * sum / count : 0;
        }
        best = spread < leastSpread ? candidate.first : best;
        leastSpread = std::min(spread, leastSpread);
    }
    return best;
}

Array statistics(const Array& input) {
    Line values = input.values;
    const auto nans =
        static_cast<double>(std::erase_if(values, [](double value) { return std::isnan(value); }));
    const double mean = meanOf(values);
    Line squares(values.size());
    std::ranges::transform(values, squares.begin(),
                           [&](double value) { return (value - mean) * (value - mean); });
    return {{1, 1, 7},
            {static_cast<double>(values.size()), minimumOf(values), maximumOf(values), mean,
             std::sqrt(meanOf(squares)), sumOf(values), nans}};
}

double converted(double value, DType dtype) {
    if (isInteger(dtype)) {
        return std::isnan(value) ? 0
                                 : std::clamp(std::nearbyint(value), lowestValue(dtype), highestValue(dtype));
    }
    return dtype == DType::Float32 ? static_cast<float>(value) : value;
}

}  // namespace voxkiln::reference
