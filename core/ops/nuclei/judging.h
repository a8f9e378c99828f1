#pragma once

#include "core/ops/objects/basins.h"

namespace voxkiln {

/// An object that may be a nucleus.
struct NucleusCandidate {
    std::uint32_t label = 0;
    Index3 first{};
    Basins::Peak peak;
    double depth = 0;  ///< from the peak to the outline, in diameters
    double voxels = 0;
    double bandSum = 0;  ///< of a fine blur less a coarse one
    double noise = 0;
    double relief = 0;  ///< of the background nearby
};

/// Without noise, shading, and what is faint beside its neighbours. `diameter` is in voxels.
std::vector<NucleusCandidate> thoseThatAreNuclei(std::vector<NucleusCandidate> candidates,
                                                 const Vector3& diameter, const Index3& size);

}  // namespace voxkiln
