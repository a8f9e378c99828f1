#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

/// Its function over device arrays is evenHistogram().
Operation histogramOperation();

}  // namespace voxkiln
