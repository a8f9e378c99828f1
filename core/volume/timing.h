#pragma once

#include <optional>
#include <vector>

#include "core/volume/box.h"

namespace voxkiln {

/// When the time points were taken, in seconds since the first one of the acquisition.
struct Timing {
    std::optional<double> interval;  ///< as the file states it, or else the mean of the stamps
    std::vector<double> stamps;      ///< one for each time point; none if they follow from the interval
    double start = 0;                ///< of the first time point, if there are no stamps

    /// Without `interval`, it is their mean distance. Stamps that are not finite or run backwards are
    /// dropped.
    static Timing ofStamps(std::vector<double> stamps, std::optional<double> interval = {});

    bool isKnown() const { return interval || !stamps.empty(); }
    /// 0 unless it is known.
    double secondsAt(std::int64_t t) const {
        return stamps.empty() ? start + interval.value_or(0) * static_cast<double>(t) : stamps.at(t);
    }
    Timing cropped(const Range& t) const;
    bool operator==(const Timing&) const = default;
};

}  // namespace voxkiln
