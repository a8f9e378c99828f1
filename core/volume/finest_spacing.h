#pragma once

#include <algorithm>

#include "core/volume/volume.h"

namespace voxkiln {

/// The size in micrometres of the finest axis longer than 1. Nothing unless all such axes are calibrated.
inline std::optional<double> finestSpacing(const VolumeInfo& volume) {
    std::optional<double> finest;
    for (const Axis axis : kAxes) {
        const std::optional<double>& step = volume.spacing[axis];
        if (volume.shape.space[axis] == 1) {
            continue;
        }
        if (!step) {
            return {};
        }
        finest = std::min(finest.value_or(*step), *step);
    }
    return finest;
}

/// How many voxels along each axis are as long as one of the finest. All are 1 without a voxel size.
inline Vector3 proportionsOf(const VolumeInfo& volume) {
    Vector3 proportions{1, 1, 1};
    if (const std::optional<double> finest = finestSpacing(volume)) {
        for (const Axis axis : kAxes) {
            proportions[axis] = std::min(*finest / volume.spacing[axis].value_or(*finest), 1.0);
        }
    }
    return proportions;
}

}  // namespace voxkiln
