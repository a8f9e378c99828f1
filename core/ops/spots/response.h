#pragma once

#include "core/ops/composition.h"
#include "core/ops/filter/gaussian.h"

namespace voxkiln {

/// The second sigma of the difference of Gaussians, over the first.
inline constexpr double kWiderSigma = 1.6;
inline constexpr double kSpotTruncate = 4;

/// What spots are peaks of. It is NaN where nothing was recorded.
inline TiledTask spotResponse(const VolumeInfo& stack, const Vector3& sigma) {
    const Vector3 wide{kWiderSigma * sigma[kZ], kWiderSigma * sigma[kY], kWiderSigma * sigma[kX]};
    Composition steps({stack}, BorderMode::Reflect);
    steps.gapsAsNan(
        steps.formula("a - b", {steps.averageOfRecorded(0, gaussianFilter(sigma, kSpotTruncate, {})),
                                steps.averageOfRecorded(0, gaussianFilter(wide, kSpotTruncate, {}))}));
    return steps.task();
}

}  // namespace voxkiln
