#include "tests/core/support/reference_geometry.h"

#include <algorithm>
#include <cmath>

namespace voxkiln::reference {
namespace {

/// By index; -1 is the constant.
using AxisWeights = std::vector<std::pair<std::int64_t, double>>;

std::int64_t extendedIndex(std::int64_t position, std::int64_t length, const Edge& edge) {
    if (position >= 0 && position < length) {
        return position;
    }
    const auto index = [](const Index3& at) { return static_cast<double>(at[2]); };
    return std::llround(windowAt(index, {1, 1, length}, {0, 0, position}, {1, 1, 1}, {edge.mode, -1}, sumOf));
}

/// The cubic spline that is 1 at 0 and 0 at every other whole number. Its B-spline coefficients solve
/// (c[i-1] + 4 c[i] + c[i+1]) / 6 = [i = 0], here by iteration.
double cardinalSpline(double distance) {
    constexpr int kMiddle = 40;
    static const std::vector<double> coefficients = [] {
        std::vector<double> c(2 * kMiddle + 1);
        for (int sweep = 0; sweep < 100; ++sweep) {
            for (std::size_t i = 1; i + 1 < c.size(); ++i) {
                c[i] = ((i == kMiddle ? 6 : 0) - c[i - 1] - c[i + 1]) / 4;
            }
        }
        return c;
    }();
    double sum = 0;
    for (int i = static_cast<int>(std::floor(distance)) - 1; i < distance + 2; ++i) {
        const double d = std::abs(distance - i);
        sum += coefficients.at(i + kMiddle) *
               (d < 1 ? 2.0 / 3 - d * d + d * d * d / 2 : (2 - d) * (2 - d) * (2 - d) / 6);
    }
    return sum;
}

AxisWeights weightsAlong(double place, std::int64_t length, int order, const Edge& edge) {
    if (order == 0 || place == std::floor(place)) {
        return {{extendedIndex(std::llround(std::floor(place + 0.5)), length, edge), 1}};
    }
    AxisWeights weights;
    const std::int64_t below = std::llround(std::floor(place));
    const std::int64_t reach = order == 1 ? 1 : 15;
    for (std::int64_t position = below + 1 - reach; position <= below + reach; ++position) {
        const double distance = place - static_cast<double>(position);
        const std::int64_t index = extendedIndex(position, length, edge);
        auto entry = std::ranges::find(weights, index, &AxisWeights::value_type::first);
        entry = entry != weights.end() ? entry : weights.emplace(weights.end(), index, 0);
        entry->second += order == 1 ? 1 - std::abs(distance) : cardinalSpline(distance);
    }
    return weights;
}

}  // namespace

double sampleAt(const std::function<double(const Index3&)>& voxel, const Index3& size, const Vector3& place,
                int order, const Edge& edge) {
    const AxisWeights alongY = weightsAlong(place[1], size[1], order, edge);
    const AxisWeights alongX = weightsAlong(place[2], size[2], order, edge);
    double sum = 0;
    for (const auto& [z, weightZ] : weightsAlong(place[0], size[0], order, edge)) {
        for (const auto& [y, weightY] : alongY) {
            for (const auto& [x, weightX] : alongX) {
                sum += weightZ * weightY * weightX * (z < 0 || y < 0 || x < 0 ? edge.cval : voxel({z, y, x}));
            }
        }
    }
    return sum;
}

Array warp(const Array& input, const Index3& size, const Mapping& mapping, int order, const Edge& edge) {
    const std::function<double(const Index3&)> voxel = [&](const Index3& index) { return input.at(index); };
    return Array::from(size, [&](const Index3& at) {
        const Vector3 place =
            mapping(static_cast<double>(at[0]), static_cast<double>(at[1]), static_cast<double>(at[2]));
        return sampleAt(voxel, input.size, place, order, edge);
    });
}

Array binSums(const Array& input, const Index3& block) {
    const Index3 size{input.size[0] / block[0], input.size[1] / block[1], input.size[2] / block[2]};
    return Array::from(size, [&](const Index3& at) {
        Array voxels = Array::from(block, [&](const Index3& in) {
            return input.at({at[0] * block[0] + in[0], at[1] * block[1] + in[1], at[2] * block[2] + in[2]});
        });
        return sumOf(voxels.values);
    });
}

}  // namespace voxkiln::reference
