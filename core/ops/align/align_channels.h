#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation alignChannelsOperation();

}  // namespace voxkiln
