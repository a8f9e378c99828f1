#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation rollingBallOperation();

}  // namespace voxkiln
