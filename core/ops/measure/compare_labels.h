#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation compareLabelsOperation();

}  // namespace voxkiln
