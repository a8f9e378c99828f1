#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Labels the objects of a mask in raster order, as uint32, cutting them at each neck whose radius is more
/// than `prominence` below that of the parts on both sides. It is in the unit of `step`, the voxel size.
DeviceArray splitObjects(Context& context, const DeviceArray& mask, double prominence,
                         const Vector3& step = {1, 1, 1}, int connectivity = 3, const Output& output = {});

Operation splitOperation();

}  // namespace voxkiln
