#pragma once

#include "core/ops/finding.h"

namespace voxkiln {

struct DriftStep {
    Vector3 offset{};  ///< where the specimen lies, from where it lay at first, in the unit of the placement
    std::optional<double>
        quality;  ///< unset if the time point matches no other, so that its offset is inferred
};

/// One for each time point of the step's input.
std::vector<DriftStep> trackDrift(const Inspection& inspection, const VolumeInfo& stack,
                                  std::int64_t channel);

}  // namespace voxkiln
