#pragma once

#include "core/ops/operation.h"
#include "core/ops/sweep.h"

namespace voxkiln {

/// The Euclidean distance from each voxel to the nearest that is 0, as float32; infinite if there is none.
/// `step` is the voxel size.
DeviceArray distanceTransform(Context& context, const DeviceArray& mask, const Vector3& step = {1, 1, 1},
                              const Output& output = {});
/// The same, to the nearest voxel with another label. `labels` must be uint32.
DeviceArray distanceToOtherLabels(Context& context, const DeviceArray& labels, const Vector3& step);
Scratch distanceScratch(const Index3& size);

enum class DistanceTo { Zero, OtherLabels };

/// Either of them for a sweep's first input, with the same bits. `share` is its part of the sweep's work.
void distanceInPieces(Sweep& sweep, DistanceTo target, const Vector3& step, const Store& result,
                      double share);

Operation distanceOperation();

}  // namespace voxkiln
