#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation driftOperation();

}  // namespace voxkiln
