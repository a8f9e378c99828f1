#pragma once

#include "core/ops/engine/distribution.h"

// Thresholds as scikit-image defines them. Each is NaN if no voxel is finite.

namespace voxkiln {

double yenThreshold(const Histogram& histogram);
double triangleThreshold(const Histogram& histogram);
/// It works on the voxels' own values, so for floats it scans them several times.
double liThreshold(Context& context, DType dtype, const Scan& scan);

}  // namespace voxkiln
