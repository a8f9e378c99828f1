#pragma once

#include "core/ops/operation.h"
#include "core/ops/restore/lucy_solver.h"

namespace voxkiln {

Operation richardsonLucyOperation();

}  // namespace voxkiln
