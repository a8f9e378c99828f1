#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

Operation selectChannelsOperation();
Operation mergeChannelsOperation();

}  // namespace voxkiln
