#pragma once

#include <span>
#include <vector>

#include "core/ops/render/channel_look.h"
#include "core/volume/volume.h"

namespace voxkiln {

/// One frame of real voxels, and how to draw it.
struct Layer {
    Volume volume;
    ChannelLook look;
};

/// Which voxels of a volume become the pixels of an image. Rows and columns run as in the slice views.
struct PlaneSampling {
    Axis normal = kZ;
    std::int64_t plane = 0;
    std::vector<std::int64_t> rows;
    std::vector<std::int64_t> columns;

    /// The plane that `box` starts with: a pixel a voxel, or evenly spread voxels if those are too many.
    static PlaneSampling of(const Box3& box, Axis normal, std::int64_t mostRows = kLongestAxis,
                            std::int64_t mostColumns = kLongestAxis);
};

/// Adds the colours of one channel to `pixels` (0xffRRGGBB, row by row), as light adds up.
void addColours(const Volume& volume, const PlaneSampling& sampling, const ChannelLook& look,
                std::span<std::uint32_t> pixels);

}  // namespace voxkiln
