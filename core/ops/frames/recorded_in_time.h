#pragma once

#include <algorithm>

#include "core/volume/recorded.h"

namespace voxkiln {

inline bool changesWithTime(const Recorded& recorded) {
    return std::ranges::any_of(recorded.parts, [](const Recorded::Part& part) { return part.t.has_value(); });
}

/// What was recorded at every one of these time points, as a region for any time.
inline Recorded recordedThroughout(const Recorded& recorded, const std::vector<std::int64_t>& times) {
    Recorded throughout;
    for (const std::int64_t t : times) {
        Recorded then = recorded.sharedWith({{{.t = Range{t, t + 1}}}});
        for (Recorded::Part& part : then.parts) {
            part.t.reset();
        }
        throughout = throughout.sharedWith(then);
    }
    return throughout;
}

}  // namespace voxkiln
