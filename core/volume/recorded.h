#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/volume/placement.h"

namespace voxkiln {

/// The voxels that hold data. The others only fill the stack's box: the corners after deskewing, or the gaps
/// in a mosaic.
struct Recorded {
    /// The voxels for which bound[0] z + bound[1] y + bound[2] x + bound[3] is not negative.
    using Bound = std::array<double, 4>;

    /// A convex region, in some frames or all.
    struct Part {
        std::vector<Bound> bounds;
        std::optional<Range> t;
        std::optional<Range> c;

        static Part of(const Box3& box);
        bool isIn(Frame frame) const;
        bool operator==(const Part&) const = default;
    };

    /// Their union was recorded. Without any, all was.
    std::vector<Part> parts;

    /// For a stack whose channels come from others: for each, a region and its channel there.
    static Recorded ofChannels(const std::vector<std::pair<const Recorded*, std::int64_t>>& origins);

    bool isAll() const { return parts.empty(); }
    /// The same region on another grid, whose indices `toThis` turns into those of this one.
    Recorded seenThrough(const Placement& toThis) const;
    /// What is left of it inside `box`.
    Recorded within(const Box3& box) const;
    /// What both have recorded.
    Recorded sharedWith(const Recorded& other) const;
    /// Without the voxels that blend in anything from outside, if they read so far along each axis. Parts may
    /// touch, so only a single one shrinks.
    Recorded shrunk(const Vector3& reach) const;
    /// Where a line along `axis` meets it within `box`.
    Recorded projected(Axis axis, const Box3& box) const;
    /// Without the bounds that cut nothing from `box`.
    Recorded simplified(const Box3& box) const;
    /// For a stack that has only these time points and channels.
    Recorded ofFrames(const Range& t, const Range& c) const;
    /// Only what matters to `box` of one frame: all, if one part holds the whole box.
    Recorded around(Frame frame, const Box3& box) const;
    /// The recorded stretches of `x` in one row, in order and apart.
    std::vector<Range> inRow(Frame frame, std::int64_t z, std::int64_t y, const Range& x) const;
    bool operator==(const Recorded&) const = default;
};

}  // namespace voxkiln
