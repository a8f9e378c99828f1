#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation fillHolesOperation();

}  // namespace voxkiln
