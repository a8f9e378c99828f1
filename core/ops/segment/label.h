#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

struct Sweep;

/// Numbers the connected objects of voxels that are not 0, from 1 and in raster order, as uint32.
DeviceArray labelObjects(Context& context, const DeviceArray& mask, int connectivity = 1,
                         const Output& output = {});
/// The same for a sweep's first input, into its result.
void labelInPieces(Sweep& sweep, int connectivity);

Operation labelOperation();

}  // namespace voxkiln
