#include "core/ops/transform/quaternion.h"

#include <cmath>
#include <numbers>

#include "core/base/error.h"

namespace voxkiln {
namespace {

double lengthOfVector(const Vector3& vector) {
    return std::hypot(vector[0], vector[1], vector[2]);
}

Quaternion ofHalfAngle(const Vector3& axis, double radians) {
    const double scale = std::sin(radians) / lengthOfVector(axis);
    return {std::cos(radians), {axis[0] * scale, axis[1] * scale, axis[2] * scale}};
}

}  // namespace

Quaternion Quaternion::about(const Vector3& axis, double degrees) {
    if (!(lengthOfVector(axis) > 0)) {
        throw UsageError("the direction of the axis must not be 0,0,0");
    }
    return ofHalfAngle(axis, std::fmod(degrees, 720) * std::numbers::pi / 360);
}

Quaternion Quaternion::conjugate() const {
    return {real, {-imaginary[0], -imaginary[1], -imaginary[2]}};
}

Vector3 Quaternion::apply(const Vector3& vector) const {
    return (*this * Quaternion{0, vector} * conjugate()).imaginary;
}

Placement Quaternion::matrix() const {
    Placement turn;
    for (const Axis column : kAxes) {
        Vector3 unit{};
        unit[column] = 1;
        const Vector3 turned = apply(unit);
        for (const Axis row : kAxes) {
            turn.rows[row][column] = turned[row];
        }
    }
    return turn;
}

Quaternion operator*(const Quaternion& second, const Quaternion& first) {
    const Vector3& a = second.imaginary;
    const Vector3& b = first.imaginary;
    Quaternion product{second.real * first.real};
    for (std::size_t i = 0; i < 3; ++i) {
        const std::size_t j = (i + 1) % 3;
        const std::size_t k = (i + 2) % 3;
        product.real -= a[i] * b[i];
        product.imaginary[i] = second.real * b[i] + first.real * a[i] + a[j] * b[k] - a[k] * b[j];
    }
    return product;
}

Quaternion slerp(const Quaternion& from, const Quaternion& to, double fraction) {
    const Quaternion between = from.conjugate() * to;
    const double sine = lengthOfVector(between.imaginary);
    if (sine == 0) {
        return from;
    }
    // A quaternion and its negative are the same turn. The one with a positive real part is the shorter way.
    const double halfAngle = std::copysign(std::atan2(sine, std::abs(between.real)), between.real);
    return from * ofHalfAngle(between.imaginary, fraction * halfAngle);
}

}  // namespace voxkiln
