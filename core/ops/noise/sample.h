#pragma once

#include <functional>
#include <vector>

#include "core/ops/noise/camera.h"
#include "core/ops/restore/float_stack.h"
#include "core/volume/volume.h"

namespace voxkiln {

inline constexpr std::size_t kMostSampledFrames = 4;
inline constexpr std::int64_t kSearchedPlanes = 5;

/// About a million voxels that stand for a stack, from which defaults are measured. Most of its boxes lie
/// where the specimen is, and some where it is darkest.
struct Sample {
    std::vector<FloatStack> boxes;  ///< of one size, with NaN for what is missing, and without hot pixels
    CameraModel camera;
};

struct SampledStack {
    Box3 box;
    const Recorded& recorded;
    std::vector<Frame> frames;
    /// By the frame's place in `frames`.
    std::function<Volume(std::size_t, const Box3&)> read;
};

/// It depends on the voxels alone, and so is the same for every tiling and every part of a job.
Sample takeSample(const SampledStack& stack);

}  // namespace voxkiln
