#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/ops/operation.h"
#include "core/ops/restore/float_stack.h"
#include "core/ops/task.h"

namespace voxkiln {

/// How noise grows with brightness. All is in the stack's own values, and 0 for a stack without noise.
struct CameraModel {
    double gain = 0;  ///< what one photon adds to the value, and one unit of the value to the variance
    double dark = 0;  ///< the level of the darkest parts
    double darkVariance = 0;  ///< the noise there
    double offset = 0;        ///< the value without light. Where in doubt it is too low, down to 0
    double mean = 0;          ///< of the voxels that it was estimated from

    static CameraModel of(const std::vector<FloatStack>& boxes);
    /// For a step that needs nothing else measured.
    static Measurement measurement();
    static CameraModel measuredFor(const Tile& tile);

    double varianceAt(double level) const { return darkVariance + gain * std::max(level - dark, 0.0); }
    double readNoise() const { return std::sqrt(std::max(darkVariance - gain * (dark - offset), 0.0)); }
};

Operation cameraOperation();

}  // namespace voxkiln
