#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation outlinesOperation();

}  // namespace voxkiln
