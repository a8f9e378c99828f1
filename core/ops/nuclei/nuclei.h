#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation nucleiOperation();

}  // namespace voxkiln
