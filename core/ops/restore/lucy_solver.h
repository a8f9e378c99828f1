#pragma once

#include "core/ops/engine/output.h"
#include "core/ops/engine/region.h"
#include "core/ops/restore/overlapping_blocks.h"
#include "core/ops/restore/psf.h"

namespace voxkiln {

struct RichardsonLucy {
    enum class Acceleration { None, BiggsAndrews, WienerButterworth, Paced };

    /// What a paced step measures, so that its iterations end near the truth.
    struct Pace {
        double floor = 0;                   ///< the value that counts as no photon when voxels are weighed
        std::optional<Vector3> startSigma;  ///< starts from that blur of the stack, and not from its mean
        double stride = 1;                  ///< the share of each step that is taken
        double momentum = 0;                ///< the most of the last step that the next begins with
        bool keepsBackground = false;
    };

    int iterations = 20;
    Acceleration acceleration = Acceleration::None;
    double background = 0;  ///< the camera's offset, which is added to the blurred estimate
    double tvWeight = 0;
    Vector3 spacing{1, 1, 1};  ///< only its proportions matter, and only to the total variation
    double wienerWeight = 0.1;
    bool periodic = false;
    BlockWishes blocks;
    Pace pace;
};

/// A voxel that is not finite counts as not recorded, and is filled in from its neighbours.
DeviceArray richardsonLucy(Context& context, const DeviceArray& input, const Psf& psf,
                           const RichardsonLucy& settings = {}, const Output& output = {});

OverlappingBlocks lucyBlocks(const Index3& size, const Index3& psfSize, const RichardsonLucy& settings);
/// How many arrays of a block's size the solver holds at once.
int lucyFields(const OverlappingBlocks& blocks, const RichardsonLucy& settings);
/// Voxels outside `region` count as not recorded.
DeviceArray lucyInBlocks(Context& context, const Patch& input, const OverlappingBlocks& blocks,
                         const Psf& psf, const RichardsonLucy& settings, const Output& output,
                         const Region& region = {{}, {}});

}  // namespace voxkiln
