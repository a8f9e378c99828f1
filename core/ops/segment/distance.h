#pragma once

#include "core/ops/operation.h"
#include "core/ops/pieces.h"

namespace voxkiln {

enum class DistanceTo { Zero, OtherLabels };

/// The Euclidean distance from each voxel to the nearest that is 0, or that has another label, as float32;
/// infinite if there is none. `step` is the voxel size. It takes two passes, and two arrays besides its
/// result.
Store distancesIn(const Sweep& sweep, const Field& input, DistanceTo target, const Vector3& step);

Operation distanceOperation();

}  // namespace voxkiln
