#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

enum class Outliers { Bright, Dark, Both };

/// Replaces a voxel by the median of its window where it differs from that by `difference` or more.
DeviceArray removeOutliers(Context& context, const DeviceArray& input, const Index3& window,
                           double difference, Outliers which = Outliers::Bright, const Border& border = {},
                           const Output& output = {});

Operation removeOutliersOperation();

}  // namespace voxkiln
