#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation maximaOperation();

}  // namespace voxkiln
