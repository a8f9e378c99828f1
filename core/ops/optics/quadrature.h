#pragma once

#include <vector>

namespace voxkiln {

struct QuadraturePoint {
    double place = 0;
    double weight = 0;
};

/// Throws UsageError for a path of more than 100,000 wavelengths, which comes from a wrong voxel size and
/// would take hours.
void requireShortPath(double radians);

/// Gauss-Legendre panels for a smooth integrand whose phase changes by at most `radians` over the interval.
/// Throws as requireShortPath.
std::vector<QuadraturePoint> quadratureOver(double from, double to, double radians);

/// The Bessel function of the first kind.
double besselJ(int order, double x);

}  // namespace voxkiln
