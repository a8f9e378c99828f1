#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation spotsOperation();

}  // namespace voxkiln
