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

}  // namespace voxkiln
