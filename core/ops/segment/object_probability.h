#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation objectProbabilityOperation();

}  // namespace voxkiln
