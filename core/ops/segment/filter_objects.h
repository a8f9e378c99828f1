#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation filterObjectsOperation();

}  // namespace voxkiln
