#pragma once

#include "core/ops/declare.h"

namespace voxkiln {

/// One frame of all time points, which it goes through in turn. `fold` is not Weighted.
TiledTask timeProjectionTask(const Arguments& arguments, Fold fold);

}  // namespace voxkiln
