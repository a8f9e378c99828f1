#pragma once

#include <map>

#include "core/formats/file_source.h"

namespace voxkiln {

/// What can be made of an acquisition that lists fewer planes than its grid has. It may have been stopped
/// early, or have taken a channel at one z only, or at every n-th time point. Any other gap means that data
/// is lost.
class TakenPlanes {
public:
    /// Both are in the order t, c, z, and `taken` lies within `planned`. Throws FileError if data is lost.
    TakenPlanes(const std::filesystem::path& file, const Index3& planned, std::vector<Index3> taken);

    /// The t, c and z that are kept.
    const Index3& counts() const { return kept_; }
    bool wasStopped() const { return kept_ != planned_; }
    bool keeps(const Index3& plane) const { return plane[0] < kept_[0] && plane[2] < kept_[2]; }

    /// Adds the notices and the recorded region, for a stack of this size whose planes have `samples`
    /// channels each.
    void addTo(FileContents& contents, const Index3& size, std::int64_t samples) const;

private:
    struct Schedule {
        std::int64_t period = 1;                ///< in time points
        std::optional<std::int64_t> onlyPlane;  ///< unset if it has all
    };

    /// Sets the schedules, if the kept planes follow any.
    bool findSchedules(const std::vector<Index3>& taken);

    Index3 planned_;
    Index3 kept_;
    std::vector<Schedule> schedules_;  ///< for each channel
};

template <class Value>
std::vector<Index3> planesOf(const std::map<Index3, Value>& taken) {
    std::vector<Index3> planes;
    planes.reserve(taken.size());
    for (const auto& entry : taken) {
        planes.push_back(entry.first);
    }
    return planes;
}

}  // namespace voxkiln
