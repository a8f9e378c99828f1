#pragma once

#include "core/ops/engine/specimen.h"
#include "core/ops/known_answer.h"

// A row of 29 blocks of 5 x 7 x 5 voxels, for known answers.

namespace voxkiln::known {

inline constexpr double kBlocks = 29;

/// The distance to the background.
inline double depthInBlock(double z, double y, double x) {
    return std::max(0.0,
                    std::min({3 - std::abs(z - 4), 4 - std::abs(y - 6), 3 - std::abs(std::fmod(x, 10) - 4)}));
}

inline double blocks(double z, double y, double x) {
    return depthInBlock(z, y, x) > 0 ? 100 : 0;
}

inline double numberedBlocks(double z, double y, double x) {
    return depthInBlock(z, y, x) > 0 ? std::floor(x / 10) + 1 : 0;
}

/// One of these by index, for the trial of a kernel.
inline VoxelValues byIndex(KnownAnswer::Formula formula) {
    return [formula](const Index3& at) {
        return formula(static_cast<double>(at[kZ]), static_cast<double>(at[kY]), static_cast<double>(at[kX]));
    };
}

/// Holds all the blocks, and little else.
inline constexpr Index3 kBlocksSize{8, 11, 290};

}  // namespace voxkiln::known
