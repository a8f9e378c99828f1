#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation colocalizeOperation();

}  // namespace voxkiln
