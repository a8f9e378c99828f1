#pragma once

#include "core/pipeline/node.h"

namespace voxkiln {

/// Throws UsageError if the voxels of `other` are known to have another size than those of `own`, or to lie
/// elsewhere.
void requireSamePlace(const Node& own, const Node& other);

}  // namespace voxkiln
