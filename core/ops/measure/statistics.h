#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

/// Its function over device arrays is summarise().
Operation statisticsOperation();

}  // namespace voxkiln
