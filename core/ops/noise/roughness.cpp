#include "core/ops/noise/roughness.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace voxkiln {
namespace {

/// `inPlane` along two axes, and a second difference along the third.
Taps differences(const Index3& size, const std::vector<float>& inPlane) {
    Taps taps;
    int planeAxes = 0;
    for (const Axis axis : {kX, kY, kZ}) {
        std::vector<float>& own = taps[axis];
        own = size[axis] >= std::ssize(inPlane) && planeAxes++ < 2 ? inPlane
              : size[axis] >= 3                                    ? std::vector<float>{1, -2, 1}
                                                                   : std::vector<float>{1};
        const float norm = std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 0.0F));
        std::ranges::transform(own, own.begin(), [norm](float weight) { return weight / norm; });
    }
    return taps;
}

}  // namespace

FloatStack correlated(FloatStack box, const Taps& taps) {
    for (const Axis axis : kAxes) {
        Index3 size = box.size;
        size[axis] -= std::ssize(taps[axis]) - 1;
        FloatStack sums = FloatStack::zeros(size);
        const std::int64_t stride = axis == kX ? 1 : axis == kY ? size[kX] : size[kX] * size[kY];
        for (std::int64_t row = 0; row < size[kZ] * size[kY]; ++row) {
            float* to = &sums[{row / size[kY], row % size[kY], 0}];
            const float* from = &box[{row / size[kY], row % size[kY], 0}];
            for (std::int64_t tap = 0; tap < std::ssize(taps[axis]); ++tap) {
                const float weight = taps[axis][tap];
                for (std::int64_t x = 0, width = size[kX]; x < width; ++x) {
                    to[x] += weight * from[x + tap * stride];
                }
            }
        }
        box = std::move(sums);
    }
    return box;
}

Taps finestDifferences(const Index3& size) {
    return differences(size, {1, -4, 6, -4, 1});
}

Taps coarserDifferences(const Index3& size) {
    return differences(size, {1, 0, -2, 0, 1});
}

Taps squared(Taps taps) {
    for (std::vector<float>& weights : taps) {
        std::ranges::transform(weights, weights.begin(), [](float weight) { return weight * weight; });
    }
    return taps;
}

Taps meanUnder(Taps taps) {
    for (std::vector<float>& weights : taps) {
        std::ranges::fill(weights, 1 / static_cast<float>(weights.size()));
    }
    return taps;
}

double medianMagnitude(const std::vector<float>& values) {
    constexpr std::size_t kEnough = 2048;
    std::vector<float> magnitudes;
    for (std::size_t index = 0; index < values.size(); index += values.size() / kEnough | 1) {
        if (!std::isnan(values[index])) {
            magnitudes.push_back(std::abs(values[index]));
        }
    }
    return magnitudes.empty() ? 0 : quantileOf(magnitudes, 0.5);
}

}  // namespace voxkiln
