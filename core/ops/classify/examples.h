#pragma once

#include "core/ops/classify/training.h"
#include "core/ops/finding.h"
#include "core/ops/markings/stroke.h"

// From what the user has marked to what a forest is trained on.

namespace voxkiln {

struct MarkedVoxel {
    std::int64_t t = 0;
    std::size_t stroke = 0;
    Index3 at{};
    std::int32_t label = 0;
};

struct PaintedStroke {
    Stroke path;
    std::int64_t t = 0;
    std::int32_t label = 0;  ///< 0 erases
};

// Where many voxels are marked, these give a random choice of them, with some of every class.

/// A later stroke paints over an earlier one.
std::vector<MarkedVoxel> voxelsOfStrokes(const Inspection& inspection,
                                         const std::vector<PaintedStroke>& strokes, const Index3& size,
                                         std::uint64_t seed);
/// From the step's second input, in which 0 is unmarked. Throws UsageError for a value that is no class.
std::vector<MarkedVoxel> voxelsOfMarks(const Inspection& inspection, const Shape& shape, std::uint64_t seed);

/// Voxels that are missing from `stack` are left out. Throws UsageError unless two classes remain.
Examples examplesAt(const Inspection& inspection, const VolumeInfo& stack, const Features& features,
                    const std::vector<MarkedVoxel>& voxels);

}  // namespace voxkiln
