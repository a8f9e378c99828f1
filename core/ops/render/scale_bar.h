#pragma once

#include <string>

namespace voxkiln {

/// The largest number of the form 1, 2 or 5 times a power of ten that is at most `limit`.
double roundNumberBelow(double limit);
/// Such as "500 nm". The length is in micrometres if `calibrated`, else in voxels.
std::string formatLength(double length, bool calibrated);

}  // namespace voxkiln
