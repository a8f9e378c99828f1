#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation resampleOperation();

}  // namespace voxkiln
