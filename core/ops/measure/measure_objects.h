#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation measureObjectsOperation();

}  // namespace voxkiln
