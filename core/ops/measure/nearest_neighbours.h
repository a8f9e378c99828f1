#pragma once

#include <vector>

#include "core/volume/box.h"

namespace voxkiln {

/// From each point to the nearest other. NaN if there is none.
std::vector<double> distancesToNearest(const std::vector<Vector3>& points);

}  // namespace voxkiln
