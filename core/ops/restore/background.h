#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation removeBackgroundOperation();

}  // namespace voxkiln
