#pragma once

#include <optional>

#include "core/volume/volume.h"

namespace voxkiln {

/// What lies behind a point of the 3D view. All positions are in the voxels of a source that lies at
/// `source`.
struct LineOfSight {
    Placement source;
    Vector3 from{};
    Vector3 to{};

    /// Halfway through the first object that it meets.
    std::optional<Vector3> firstObjectIn(const Volume& labels) const;
    std::optional<Vector3> brightestIn(const Volume& volume) const;
};

}  // namespace voxkiln
