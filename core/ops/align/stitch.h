#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation stitchOperation();

}  // namespace voxkiln
