#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// StarDist's edt_prob: the distance to the nearest voxel outside the object, over its largest value in that
/// object, as float32. `step` is the voxel size.
DeviceArray objectProbability(Context& context, const DeviceArray& labels, const Vector3& step = {1, 1, 1},
                              const Output& output = {});

Operation objectProbabilityOperation();

}  // namespace voxkiln
