#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/ops/generate/perlin.h"
#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"

namespace voxkiln::testing {
namespace {

double perlinAt(const Vector3& place, const std::array<std::int32_t, 256>& order, bool isFlat) {
    // As x, y, z.
    constexpr std::array<std::array<int, 3>, 16> kCubeEdges{{{1, 1, 0},
                                                             {-1, 1, 0},
                                                             {1, -1, 0},
                                                             {-1, -1, 0},
                                                             {1, 0, 1},
                                                             {-1, 0, 1},
                                                             {1, 0, -1},
                                                             {-1, 0, -1},
                                                             {0, 1, 1},
                                                             {0, -1, 1},
                                                             {0, 1, -1},
                                                             {0, -1, -1},
                                                             {1, 1, 0},
                                                             {-1, 1, 0},
                                                             {0, -1, 1},
                                                             {0, -1, -1}}};
    double value = 0;
    for (int corner = 0; corner < 8; ++corner) {
        int hash = 0;
        double weight = 1;
        Vector3 from{};
        for (int axis = 2; axis >= 0; --axis) {
            const double cell = std::floor(place[axis]) + (corner >> axis & 1);
            from[axis] = place[axis] - cell;
            const double t = 1 - std::abs(from[axis]);
            weight *= 6 * std::pow(t, 5) - 15 * std::pow(t, 4) + 10 * std::pow(t, 3);
            hash = order[(hash + static_cast<int>(cell)) & 255];
        }
        const double angle = (2 * (hash & 15) + 1) * std::numbers::pi / 16;
        const auto& edge = kCubeEdges[hash & 15];
        value += weight * (isFlat ? std::cos(angle) * from[2] + std::sin(angle) * from[1]
                                  : edge[0] * from[2] + edge[1] * from[1] + edge[2] * from[0]);
    }
    return value;
}

Cases generatedCases(const std::string& settings, double magnitude,
                     const std::function<double(const Index3& at, const Index3& size)>& valueAt) {
    const auto make = [=](const Index3& size) {
        return Case{.settings = settings + " shape=" + listOf(size),
                    .size = kTiny,
                    .input = UInt16,
                    .result = Float32,
                    .match = kLinear,
                    .expected =
                        [=](const ref::Array&) {
                            return ref::Array::from(size,
                                                    [&](const Index3& at) { return valueAt(at, size); });
                        },
                    .magnitude = magnitude};
    };
    return {make(kOdd), make(kPlane), make(kLongAxes[0]), make(kLongAxes[2]), small(make(kLittle))};
}

Cases perlinCases() {
    return generatedCases("scale=3.5,7,2.25 shift=0,-1.5,300 seed=5", 1,
                          [order = perlinPermutation(5)](const Index3& at, const Index3& size) {
                              return perlinAt(
                                  {static_cast<double>(at[0]) / 3.5, static_cast<double>(at[1]) / 7 - 1.5,
                                   static_cast<double>(at[2]) / 2.25 + 300},
                                  order, size[0] == 1);
                          });
}

double uniformAt(const Index3& at, int word) {
    const auto index = [&](int axis) { return static_cast<std::uint32_t>(at[axis]); };
    return ((ref::philox({index(2), index(1), index(0), 0}, {9, 0})[word] >> 9) + 0.5) / (1 << 23);
}

Cases gaussianNoiseCases() {
    return generatedCases("mean=3 sigma=2 seed=9", 10, [](const Index3& at, const Index3&) {
        return 3 + 2 * std::sqrt(-2 * std::log(uniformAt(at, 0))) *
                       std::cos(2 * std::numbers::pi * uniformAt(at, 1));
    });
}

Cases poissonNoiseCases() {
    return generatedCases("mean=2.5 seed=9", 1, [](const Index3& at, const Index3&) {
        int count = 0;
        for (double below = std::exp(-2.5); below < uniformAt(at, 0);
             below += std::exp(-2.5) * std::pow(2.5, count) / std::tgamma(count + 1)) {
            ++count;
        }
        return count;
    });
}

}  // namespace

CaseMakers generatorCaseMakers() {
    return {{"perlin", perlinCases},
            {"gaussian_noise", gaussianNoiseCases},
            {"poisson_noise", poissonNoiseCases}};
}

}  // namespace voxkiln::testing
