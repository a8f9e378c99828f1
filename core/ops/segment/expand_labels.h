#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation expandLabelsOperation();

}  // namespace voxkiln
