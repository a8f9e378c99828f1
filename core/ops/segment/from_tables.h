#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

// Steps that make a stack from the rows of a table.

Operation selectObjectsOperation();
Operation paintObjectsOperation();
Operation drawPointsOperation();

}  // namespace voxkiln
