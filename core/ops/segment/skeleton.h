#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation skeletonOperation();

}  // namespace voxkiln
