#pragma once

#include "core/ops/operation.h"
#include "core/ops/pieces.h"

namespace voxkiln {

/// Numbers the connected objects of voxels that are not 0, from 1 and in raster order, as uint32.
Store labelled(const Sweep& sweep, const Field& mask, int connectivity);

Operation labelOperation();

}  // namespace voxkiln
