#pragma once

#include <vector>

#include "core/volume/box.h"

namespace voxkiln {

/// For each of these rectangles of one plane, the parts that no later one covers. None may be empty.
std::vector<std::vector<Box3>> visibleParts(const std::vector<Box3>& tiles);

}  // namespace voxkiln
