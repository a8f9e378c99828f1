#include "core/ops/optics/quadrature.h"

#include <array>
#include <cmath>
#include <numbers>

#include "core/base/error.h"

// MinGW hides it in standard C++.
#if defined(__MINGW32__) && defined(__STRICT_ANSI__)
extern "C" double _jn(int order, double x);
#endif

namespace voxkiln {

void requireShortPath(double radians) {
    if (!(std::abs(radians) <= 2 * std::numbers::pi * 1e5)) {
        throw UsageError(
            "the light spans too many wavelengths to compute; check the voxel size, which is in µm");
    }
}

std::vector<QuadraturePoint> quadratureOver(double from, double to, double radians) {
    requireShortPath(radians);
    // The positive half of the rule of eight points, which is good to 1e-9 over a whole period.
    constexpr std::array<QuadraturePoint, 4> kRule{{{0.1834346424956498, 0.3626837833783620},
                                                    {0.5255324099163290, 0.3137066458778873},
                                                    {0.7966664774136267, 0.2223810344533745},
                                                    {0.9602898564975363, 0.1012285362903763}}};
    const auto panels = static_cast<int>(std::abs(radians) / 6) + 4;
    const double half = (to - from) / panels / 2;
    std::vector<QuadraturePoint> points;
    for (int panel = 0; panel < panels; ++panel) {
        for (const auto& [place, weight] : kRule) {
            for (const double side : {-place, place}) {
                points.push_back({from + (2 * panel + 1 + side) * half, weight * half});
            }
        }
    }
    return points;
}

// The C library's, because std::cyl_bessel_j is far slower and not in every standard library.
double besselJ(int order, double x) {
#ifdef _WIN32
    return ::_jn(order, x);
#else
    return ::jn(order, x);
#endif
}

}  // namespace voxkiln
