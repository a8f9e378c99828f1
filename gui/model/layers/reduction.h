#pragma once

#include "core/base/job_control.h"
#include "core/volume/source.h"
#include "gui/model/layers/levels.h"

// Smaller stand-ins for a stack, for display only. Previews and exports never see them.

namespace voxkiln {

struct PictureReduction {
    Index3 factors{1, 1, 1};     ///< in voxels of `level`
    std::int64_t planeStep = 1;  ///< reads only one Z plane in so many; divides factors[kZ]
    int level = 0;               ///< which of Source::levels is read

    bool operator==(const PictureReduction&) const = default;
};

struct ReductionLimits {
    std::int64_t longestSide = 0;
    std::int64_t mostVoxels = 0;
    std::int64_t mostVoxelsRead = kMostVoxels;
    bool readsCoarseLevels = true;
};

/// The mildest reduction of `box` that meets `limits`. Finely sampled axes give way first. A file's own
/// coarse levels are averages, in which thin structures fade, so they serve only if there is too much to
/// read.
PictureReduction planReduction(const Source& source, const Box3& box, const ReductionLimits& limits);

/// The magnitudes of a complex volume, and any other as it is. Views get real voxels only.
Volume toReal(const Volume& volume);

/// One channel's voxels, and the levels of those that were read to make them.
struct ChannelPicture {
    Volume volume;
    Levels levels;
};

/// One frame of `box`, each block replaced by its brightest voxel so that thin structures stay visible and
/// labels are never blended. Holds little more than its result in memory.
ChannelPicture readReduced(const Source& source, Frame frame, const Box3& box,
                           const PictureReduction& reduction, const JobControl& control);

}  // namespace voxkiln
