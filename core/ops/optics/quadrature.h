#pragma once

#include <vector>

namespace voxkiln {

struct QuadraturePoint {
    double place = 0;
    double weight = 0;
};

/// Gauss-Legendre panels for a smooth integrand whose phase changes by at most `radians` over the interval.
std::vector<QuadraturePoint> quadratureOver(double from, double to, double radians);

/// The Bessel function of the first kind.
double besselJ(int order, double x);

}  // namespace voxkiln
