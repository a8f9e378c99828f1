#pragma once

#include "core/ops/engine/warp.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Moves the content by `offset` voxels, towards higher indices.
DeviceArray shift(Context& context, const DeviceArray& input, const Vector3& offset,
                  const Sampling& sampling = {}, const Output& output = {});

Operation shiftOperation();

}  // namespace voxkiln
