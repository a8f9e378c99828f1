#pragma once

#include "core/ops/engine/output.h"
#include "core/ops/operation.h"
#include "core/ops/restore/overlapping_blocks.h"
#include "core/ops/restore/psf.h"

namespace voxkiln {

struct RichardsonLucy {
    enum class Acceleration { None, BiggsAndrews, WienerButterworth };

    int iterations = 20;
    Acceleration acceleration = Acceleration::None;
    double background = 0;  ///< is subtracted first; what falls below 0 counts as 0
    double tvWeight = 0;
    Vector3 spacing{1, 1, 1};  ///< only its proportions matter, and only to the total variation
    double wienerWeight = 0.1;
    bool periodic = false;
    BlockWishes blocks;
};

/// A voxel that is not finite counts as not recorded, and is filled in from its neighbours.
DeviceArray richardsonLucy(Context& context, const DeviceArray& input, const Psf& psf,
                           const RichardsonLucy& settings = {}, const Output& output = {});

Operation richardsonLucyOperation();

}  // namespace voxkiln
