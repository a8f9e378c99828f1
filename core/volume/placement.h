#pragma once

#include <array>
#include <optional>

#include "core/volume/box.h"

namespace voxkiln {

/// Voxel size in micrometres, z, y, x. An axis of unknown size has no value.
using Spacing = std::array<std::optional<double>, 3>;

/// Where a volume lies: the affine map from voxel indices to the physical space that a source and all results
/// made from it share. Voxel centres lie on whole indices.
struct Placement {
    /// Rows z, y, x: three factors and an offset each.
    std::array<std::array<double, 4>, 3> rows{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

    /// index * step + offset on each axis.
    static Placement scaling(const Vector3& step, const Vector3& offset = {});
    /// The placement of a source. An unknown axis is drawn with the largest known step, or else with 1.
    static Placement of(const Spacing& spacing);

    Vector3 apply(const Vector3& index) const;
    Placement inverse() const;
    /// The map that applies `first`, then this one.
    Placement after(const Placement& first) const;
    /// The distance between neighbouring voxels along each index axis.
    Vector3 steps() const;
    bool operator==(const Placement&) const = default;
};

/// The voxels of a volume of size `size` at `to` that cover the same place as `box` at `from`. Never empty.
Box3 mapBox(const Box3& box, const Placement& from, const Placement& to, const Index3& size);

}  // namespace voxkiln
