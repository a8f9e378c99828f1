#pragma once

#include "core/ops/align/pyramid.h"

namespace voxkiln {

enum class Motion { Translation, Rigid, Affine };

/// How two levels are compared.
struct FitRules {
    Motion motion = Motion::Translation;
    bool isFlat = false;
    bool centresColumns = false;  ///< as in blockMoments
    bool keepsPlanes = false;     ///< along z there is only a shift
};

struct Fit {
    Placement
        toMoving;  ///< from a point of the fixed stack to the same point of the specimen in the moving one
    double correlation = 0;
    /// About how many voxels agree. A block counts by its size, however bright it is.
    double support = 0;
    /// Whether chance could not give so good a fit, and it has settled within the plane.
    bool isConvincing = false;
    Vector3 error{};  ///< the standard error of the shift, in the unit of the placements
};

/// `moving` on `size` voxels that lie at `placement` in the fixed stack, with NaN where it has none.
DeviceArray seenFromFixed(Context& context, const PyramidLevel& moving, const Placement& toMoving,
                          const Placement& placement, const Index3& size);

/// Improves a guess that is right within a voxel or two, by Gauss-Newton steps. Blocks that disagree, such as
/// a dividing cell, lose their weight.
Fit refineFit(Context& context, const PyramidLevel& fixed, const PyramidLevel& moving, const Placement& guess,
              const FitRules& rules);

/// How far apart two maps put the corners of a level at most, in its voxels within the plane.
double distanceInPlane(const PyramidLevel& fixed, const Placement& one, const Placement& other);

}  // namespace voxkiln
