#pragma once

#include "core/ops/objects/basins.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Numbers the sets of basins in `ids` from 1, in the raster order of their first voxels.
void numberBasins(const Sweep& sweep, const Store& ids, DisjointSets sets);

Operation splitOperation();

}  // namespace voxkiln
