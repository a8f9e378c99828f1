#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation registerOperation();

}  // namespace voxkiln
