#pragma once

#include "core/volume/placement.h"

namespace voxkiln {

/// A turn in space, as a unit quaternion. It has the sense of `Rotation`: about z, +y goes to +x.
struct Quaternion {
    double real = 1;
    Vector3 imaginary{};

    /// Throws UsageError for an axis of no length.
    static Quaternion about(const Vector3& axis, double degrees);

    /// The opposite turn.
    Quaternion conjugate() const;
    Vector3 apply(const Vector3& vector) const;
    /// For `affine`, alone or joined to a Placement::scaling with after().
    Placement matrix() const;
};

/// `first`, and then `second`.
Quaternion operator*(const Quaternion& second, const Quaternion& first);

/// The turn at `fraction` of the shorter way from one to the other, at an even speed.
Quaternion slerp(const Quaternion& from, const Quaternion& to, double fraction);

}  // namespace voxkiln
