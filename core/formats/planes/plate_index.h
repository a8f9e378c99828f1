#pragma once

#include "core/formats/tiff/stack.h"

namespace voxkiln {

/// Adds what the index of an Opera, Operetta or CellVoyager says of the stack's files, if it lies beside
/// them.
void addPlateIndex(TiffStack& stack, Reach reach);

}  // namespace voxkiln
