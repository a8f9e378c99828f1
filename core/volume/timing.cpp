#include "core/volume/timing.h"

#include <algorithm>
#include <cmath>

namespace voxkiln {

Timing Timing::ofStamps(std::vector<double> stamps, std::optional<double> interval) {
    const bool areUsable = stamps.size() > 1 &&
                           std::ranges::all_of(stamps, [](double stamp) { return std::isfinite(stamp); }) &&
                           std::ranges::is_sorted(stamps) && stamps.back() > stamps.front();
    if (!areUsable) {
        return {.interval = interval};
    }
    const double mean = (stamps.back() - stamps.front()) / static_cast<double>(stamps.size() - 1);
    return {.interval = interval.value_or(mean), .stamps = std::move(stamps)};
}

Timing Timing::cropped(const Range& t) const {
    if (stamps.empty()) {
        return {.interval = interval, .start = secondsAt(t.begin)};
    }
    return {.interval = interval, .stamps = {stamps.begin() + t.begin, stamps.begin() + t.end}};
}

}  // namespace voxkiln
