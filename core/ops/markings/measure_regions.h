#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation measureRegionsOperation();

}  // namespace voxkiln
