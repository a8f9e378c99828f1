#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation ridgesOperation();

}  // namespace voxkiln
