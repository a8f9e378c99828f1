#pragma once

#include "core/ops/finding.h"

// What is matched: a stack at a few voxel sizes, without its noise.

namespace voxkiln {

/// A stack with fewer planes is matched within its planes only.
inline constexpr std::int64_t kFewestPlanesToMatchDepth = 5;

/// A box of one frame.
struct Excerpt {
    const VolumeInfo* stack = nullptr;
    Reading reading;
    Box3 box;

    static Excerpt of(const VolumeInfo& stack, const Reading& reading) {
        return {&stack, reading, Box3::of(stack.shape.space)};
    }
};

/// The voxel sizes at which two excerpts are compared. They depend on neither the device nor its memory.
struct Scales {
    std::vector<Vector3> steps;  ///< finest first, in the unit of the stacks' placements
    bool isFlat = false;
    /// As on a chessboard, the black pixels of one image meet the white ones of the other, so that no pattern
    /// of the camera meets itself. Further planes have the colours swapped, which cancels the pattern's
    /// noise.
    bool splitsPixels = false;

    /// `overlapWhole` says that the camera's pixels may lie on each other.
    static Scales forPair(const Excerpt& fixed, const Excerpt& moving, bool overlapWhole);
};

struct PyramidLevel {
    DeviceArray voxels;   ///< float32, with NaN where nothing was recorded
    Placement placement;  ///< in the space of the stack's own
};
using Pyramid = std::vector<PyramidLevel>;

enum class Role { Fixed, Moving };

Pyramid buildPyramid(const Inspection& inspection, const Excerpt& excerpt, const Scales& scales, Role role);

}  // namespace voxkiln
