#pragma once

#include "core/ops/engine/warp.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// `formulas` give the input's z, y and x from the result's z, y and x and the input's size nz, ny and nx.
DeviceArray geometricTransform(Context& context, const DeviceArray& input,
                               const std::array<std::string, 3>& formulas, const Index3& size,
                               const Sampling& sampling = {}, const Output& output = {});

Operation geometricTransformOperation();

}  // namespace voxkiln
