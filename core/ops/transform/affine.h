#pragma once

#include "core/ops/engine/warp.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// `matrix` maps an index of the result, which has `size`, to one of the input. The output's region is in the
/// result's indices, as it is for all transforms.
DeviceArray affine(Context& context, const DeviceArray& input, const Placement& matrix, const Index3& size,
                   const Sampling& sampling = {}, const Output& output = {});

Operation affineOperation();

}  // namespace voxkiln
