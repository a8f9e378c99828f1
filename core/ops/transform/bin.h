#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

enum class Binning { Mean, Sum };

/// One voxel for each whole block; what is left over at the end of an axis is dropped. The output's region is
/// in the result's indices.
DeviceArray bin(Context& context, const DeviceArray& input, const Index3& block,
                Binning method = Binning::Mean, const Output& output = {});

Operation binOperation();

}  // namespace voxkiln
