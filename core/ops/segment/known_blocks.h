#pragma once

#include "core/ops/known_answer.h"

// A row of 29 blocks of 5 x 7 x 5 voxels, for known answers.

namespace voxkiln::known {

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

}  // namespace voxkiln::known
