#pragma once

#include "core/ops/align/fit.h"

namespace voxkiln {

struct Candidate {
    Placement toMoving;
    double height = 0;  ///< of its peak
};

/// The highest peaks of the correlation over all shifts within `reach` of `guess`, to the nearest voxel and
/// highest first. They lie apart within the plane.
std::vector<Candidate> correlationPeaks(Context& context, const PyramidLevel& fixed,
                                        const PyramidLevel& moving, const Placement& guess,
                                        const Vector3& reach, const FitRules& rules, std::size_t count);

}  // namespace voxkiln
