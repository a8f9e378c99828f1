#pragma once

#include "core/ops/declare.h"

namespace voxkiln {

/// `own`, followed by seed and shape.
std::vector<Parameter> withSeedAndShape(std::vector<Parameter> own);
/// A float32 result of the given shape, which reads just one voxel of its input.
TiledTask generatorTask(const Arguments& arguments);
std::uint32_t seedOf(const Arguments& arguments);

}  // namespace voxkiln
