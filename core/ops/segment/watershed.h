#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation watershedOperation();

}  // namespace voxkiln
