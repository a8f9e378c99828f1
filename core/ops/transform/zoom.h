#pragma once

#include "core/device/context.h"
#include "core/ops/engine/resample.h"
#include "core/ops/operation.h"
#include "core/ops/task.h"

namespace voxkiln {

/// Resamples to `size`, so that the outer faces of both grids coincide. The output's region is in the
/// result's indices. `antialias` smooths along the axes that shrink, except for nearest interpolation.
DeviceArray zoom(Context& context, const DeviceArray& input, const Index3& size,
                 Interpolation interpolation = Interpolation::Linear, bool antialias = true,
                 const Output& output = {});

Parameter antialiasParameter();
/// For an operation that has interpolation= and antialias=.
TiledTask zoomTask(const Arguments& arguments, const Vector3& factor);
Operation zoomOperation();

}  // namespace voxkiln
