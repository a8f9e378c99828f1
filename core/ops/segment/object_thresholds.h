#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

// Thresholds that decide object by object.

Operation hysteresisOperation();
Operation thresholdObjectsOperation();

}  // namespace voxkiln
