#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation correctObjectsOperation();

}  // namespace voxkiln
