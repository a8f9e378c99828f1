#include "core/ops/measure/object_shape.h"

#include <numbers>
#include <numeric>

#include "core/ops/objects/labels.h"
#include "core/ops/segment/star_distances.h"

namespace voxkiln {
namespace {

constexpr double kHalfTurn = std::numbers::pi;

/// Of a symmetric matrix, given as zz, yy, xx, zy, yx and xz. The highest first.
Vector3 eigenvaluesOf(const std::array<double, 6>& matrix) {
    const double mean = (matrix[0] + matrix[1] + matrix[2]) / 3;
    const auto [zz, yy, xx] = Vector3{matrix[0] - mean, matrix[1] - mean, matrix[2] - mean};
    const auto [zy, yx, xz] = Vector3{matrix[3], matrix[4], matrix[5]};
    const double spread = std::sqrt((zz * zz + yy * yy + xx * xx + 2 * (zy * zy + yx * yx + xz * xz)) / 6);
    const double determinant = zz * yy * xx + 2 * zy * yx * xz - zz * yx * yx - yy * xz * xz - xx * zy * zy;
    const double angle =
        spread > 0 ? std::acos(std::clamp(determinant / 2 / std::pow(spread, 3), -1.0, 1.0)) / 3 : 0;
    const auto root = [&](int third) {
        return mean + 2 * spread * std::cos(angle - third * 2 * kHalfTurn / 3);
    };
    return {root(0), root(1), root(2)};
}

}  // namespace

ShapeMeasures::ShapeMeasures(const Vector3& step, const Index3& stackSize) : step_(step) {
    constexpr int kRays = 20000;
    if (const auto* flat = std::ranges::find(stackSize, 1); flat != stackSize.end()) {
        flatAxis_ = kAxes.at(flat - stackSize.begin());
    }
    std::array<Vector3, 13> lines{};
    const std::vector<Index3> offsets = neighbourOffsets(3);
    for (std::size_t line = 0; line < lines.size(); ++line) {
        for (const Axis axis : kAxes) {
            lines[line][axis] = static_cast<double>(offsets[lines.size() + line][axis]) * step[axis];
        }
    }
    const auto lengthOf = [](const Vector3& line) { return std::hypot(line[kZ], line[kY], line[kX]); };
    // Each direction stands for those that are nearer to it than to any other.
    for (Vector3 ray : flatAxis_ ? planarRays(kRays) : goldenSpiralRays(kRays)) {
        std::swap(ray[kZ], ray[flatAxis_.value_or(kZ)]);
        const auto* nearest = std::ranges::max_element(lines, {}, [&](const Vector3& line) {
            return flatAxis_ && line[*flatAxis_] != 0
                       ? -1
                       : std::abs(std::inner_product(line.begin(), line.end(), ray.begin(), 0.0)) /
                             lengthOf(line);
        });
        surfacePerExit_.at(nearest - lines.begin()) +=
            (flatAxis_ ? kHalfTurn : 4) * step[kZ] * step[kY] * step[kX] / lengthOf(*nearest) / kRays;
    }
}

double ShapeMeasures::diameter(const TalliedObject& object) const {
    const double size = static_cast<double>(object.voxels) * step_[kZ] * step_[kY] * step_[kX];
    return isPlane() ? std::sqrt(4 * size / kHalfTurn) : std::cbrt(6 * size / kHalfTurn);
}

double ShapeMeasures::surface(const TalliedObject& object) const {
    double sum = 0;
    for (std::size_t line = 0; line < surfacePerExit_.size(); ++line) {
        sum += surfacePerExit_[line] * static_cast<double>(object.shape->exits[line]);
    }
    return sum;
}

double ShapeMeasures::roundness(const TalliedObject& object) const {
    const double across = diameter(object);
    return isPlane() ? std::pow(kHalfTurn * across / surface(object), 2)
                     : kHalfTurn * across * across / surface(object);
}

std::vector<double> ShapeMeasures::axes(const TalliedObject& object) const {
    const auto count = static_cast<double>(object.voxels);
    // Counted from the object's corner, the sums are small enough to be right modulo 2^64.
    const bool isCountable = count * std::pow(std::ranges::max(object.bounds.size()), 2) < 0x1p64;
    const auto corner = [&](std::size_t axis) {
        return static_cast<std::uint64_t>(object.bounds.ranges[axis].begin);
    };
    const auto sum = [&](std::size_t axis) { return object.indexSums[axis] - object.voxels * corner(axis); };
    std::array<double, 6> moments{};
    for (std::size_t entry = 0; entry < moments.size(); ++entry) {
        const std::size_t a = entry % 3;
        const std::size_t b = (a + entry / 3) % 3;
        const std::uint64_t products = object.shape->products[entry] - corner(a) * sum(b) -
                                       corner(b) * sum(a) - object.voxels * corner(a) * corner(b);
        moments[entry] = (static_cast<double>(products) -
                          static_cast<double>(sum(a)) * static_cast<double>(sum(b)) / count) /
                         count * step_[a] * step_[b];
    }
    std::vector<double> lengths;
    for (const double variance : eigenvaluesOf(moments)) {
        lengths.push_back(isCountable ? std::sqrt((isPlane() ? 16 : 20) * std::max(variance, 0.0))
                                      : std::nan(""));
    }
    lengths.resize(isPlane() ? 2 : 3);
    return lengths;
}

}  // namespace voxkiln
