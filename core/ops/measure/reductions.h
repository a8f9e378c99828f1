#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

/// Over device arrays, reduceFormulas does this.
Operation reduceOperation();

}  // namespace voxkiln
