#pragma once

#include "core/ops/engine/separable.h"

namespace voxkiln {

/// The voxels that a ball with these radii reaches from its centre. Its surface counts as inside.
Index3 reachOfBall(const Vector3& radii);
Index3 windowOfReach(const Index3& reach);

/// The minimum or maximum over an ellipsoid. A NaN spreads to every window that holds it.
struct BallFilter {
    Fold fold = Fold::Minimum;
    Vector3 radii{};  ///< in voxels
    Border border;

    Index3 window() const { return windowOfReach(reachOfBall(radii)); }
    /// Throws UsageError if the ball is too large, or the type cannot hold the outside value.
    void check(DType input) const;
    Scratch scratch(DType input, const Index3& resultSize) const;
};

DeviceArray applyBall(Context& context, const DeviceArray& input, const BallFilter& filter,
                      const Output& output = {});

}  // namespace voxkiln
