#pragma once

#include "core/ops/operation.h"

namespace voxkiln {

// Transforms as values: tables whose rows say where the points of a frame go. docs/reference/geometry.md has
// the columns.

Operation makeTransformOperation();
Operation applyTransformOperation();

}  // namespace voxkiln
