#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "core/volume/placement.h"

namespace voxkiln {

/// What the self-test checks an operation against: a uint16 input and its result, both in closed form.
struct KnownAnswer {
    using Formula = double (*)(double z, double y, double x);

    std::string settings;
    Formula input = nullptr;
    Formula result = nullptr;  ///< for a table, y is the row and x the column; NaN accepts any value
    double tolerance = 0;
    /// Steps that run before it and after it.
    std::vector<std::string> before;
    std::vector<std::string> after;
    Spacing spacing;  ///< of the input
    /// Each is kRiseInTime brighter than the one before. The result is that of the first.
    std::int64_t timePoints = 1;
};

/// Inputs for known answers.
namespace known {

/// Wide enough for two groups of the kernel that fuses y and x.
inline constexpr Index3 kSize{10, 21, 290};
inline constexpr double kVoxels = kSize[kZ] * kSize[kY] * kSize[kX];
inline constexpr Vector3 kLast{kSize[kZ] - 1, kSize[kY] - 1, kSize[kX] - 1};
inline constexpr double kBright = 60000;
inline constexpr double kRiseInTime = 100;

/// Counts through the voxels, so it is linear and has every value once. Edges repeat.
inline double ramp(double z, double y, double x) {
    return (std::clamp(z, 0.0, kLast[kZ]) * kSize[kY] + std::clamp(y, 0.0, kLast[kY])) * kSize[kX] +
           std::clamp(x, 0.0, kLast[kX]);
}

/// `profile` of the offset from one bright voxel, along each axis.
template <class Profile>
double aroundPoint(double z, double y, double x, Profile profile) {
    return kBright * profile(z - 5) * profile(y - 15) * profile(x - 143);
}

inline double point(double z, double y, double x) {
    return aroundPoint(z, y, x, [](double offset) { return offset == 0 ? 1 : 0; });
}

/// The point after a Gaussian blur that is not cut off.
inline double blurredPoint(double z, double y, double x, double sigma) {
    return aroundPoint(z, y, x, [&](double offset) {
        return std::exp(-offset * offset / (2 * sigma * sigma)) / (sigma * std::sqrt(2 * std::numbers::pi));
    });
}

inline double edge(double /*z*/, double /*y*/, double x) {
    return x < 100 ? 10 : 500;
}

inline double edgeAndPoint(double z, double y, double x) {
    return edge(z, y, x) + point(z, y, x);
}

}  // namespace known
}  // namespace voxkiln
