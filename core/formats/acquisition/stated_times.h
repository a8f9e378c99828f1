#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/volume/timing.h"

namespace voxkiln {

/// From a file's stamps on any clock, NaN where one is missing, and the interval that was asked of the
/// microscope. That interval stands only if the stamps bear it out. All are in seconds.
Timing statedTiming(std::vector<double> stamps, std::optional<double> planned = {});

/// Seconds since 1970 of "2024-09-03 15:48:45.09", with or without the dashes, a T and a Z. Else NaN.
double secondsOfDate(std::string_view text);

}  // namespace voxkiln
