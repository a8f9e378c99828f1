#pragma once

#include <array>
#include <optional>

#include "core/volume/box.h"

namespace voxkiln {

/// Voxel size in micrometres, z, y, x. An axis of unknown size has no value.
using Spacing = std::array<std::optional<double>, 3>;

/// Unit vectors along the index axes: rows are the z, y and x of space, and each column is an index axis.
using Direction = std::array<Vector3, 3>;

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
    Direction direction() const;
    bool operator==(const Placement&) const = default;
};

/// The frame of reference that a file gives, such as a microscope's stage or a scanner's. Where a format
/// names the sides of a body, x, y and z lead left, back and up, as in ITK and DICOM.
struct World {
    /// From the space in which the source's first voxel lies at 0 and its axes are z, y and x.
    Placement fromSource;
    /// What the file counts in, if that is not micrometres, for writers that can do the same: "mm", say.
    std::string fileUnit;

    /// `origin` is the centre of the first voxel.
    static World at(const Vector3& origin, const Direction& direction = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}});
    bool operator==(const World&) const = default;
};

/// The voxels of a volume of size `size` at `to` that cover the same place as `box` at `from`. Never empty.
Box3 mapBox(const Box3& box, const Placement& from, const Placement& to, const Index3& size);

}  // namespace voxkiln
