#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation timeGaussianOperation();
Operation timeMeanOperation();
Operation timeMedianOperation();

}  // namespace voxkiln
