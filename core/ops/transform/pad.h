#pragma once

#include "core/ops/engine/warp.h"
#include "core/ops/operation.h"

namespace voxkiln {

DeviceArray pad(Context& context, const DeviceArray& input, const Index3& before, const Index3& after,
                const Border& border = {BorderMode::Constant}, const Output& output = {});
/// Pads or crops about the centre: index N / 2 goes to M / 2, so padding and cropping undo each other.
DeviceArray padToShape(Context& context, const DeviceArray& input, const Index3& size,
                       const Border& border = {BorderMode::Constant}, const Output& output = {});

Operation padOperation();
Operation padToShapeOperation();

}  // namespace voxkiln
