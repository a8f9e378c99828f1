#include "core/formats/acquisition/taken_planes.h"

#include <algorithm>
#include <utility>

namespace voxkiln {
namespace {

constexpr std::size_t kMostTakenParts = 16'000;

/// How many planes from the first on every channel has at the first time point.
std::int64_t depthOfAllChannels(const std::vector<Index3>& sorted) {
    std::map<std::int64_t, std::int64_t> depths;
    for (const auto& [t, c, z] : sorted) {
        if (z != depths[c]++) {
            return 0;
        }
    }
    return std::ranges::min_element(depths, {}, [](const auto& entry) { return entry.second; })->second;
}

}  // namespace

TakenPlanes::TakenPlanes(const std::filesystem::path& file, const Index3& planned, std::vector<Index3> taken)
    : planned_(planned), kept_(planned) {
    requireValidShape(file, {planned[0], planned[1], {planned[2], 1, 1}});
    std::ranges::sort(taken);
    taken.erase(std::unique(taken.begin(), taken.end()), taken.end());
    if (std::ssize(taken) >= planned[1]) {
        kept_[0] = taken.back()[0] + 1;
        if (findSchedules(taken)) {
            return;
        }
        if (kept_[0] > 1) {
            --kept_[0];
        } else {
            kept_[2] = depthOfAllChannels(taken);
        }
        if (findSchedules(taken)) {
            return;
        }
    }
    throw missingPlanes(file, taken.size(), product(planned));
}

bool TakenPlanes::findSchedules(const std::vector<Index3>& taken) {
    // For each channel and time point, the number of planes and the last of them.
    std::vector<std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>>> channels(kept_[1]);
    for (const Index3& plane : taken) {
        if (keeps(plane)) {
            auto& frame = channels[plane[1]][plane[0]];
            frame = {frame.first + 1, plane[2]};
        }
    }
    schedules_.clear();
    for (const auto& frames : channels) {
        // A channel that only the second of two time points lacks is where the acquisition was stopped.
        if (frames.empty() || (frames.size() == 1 && kept_[0] == 2)) {
            return false;
        }
        const auto& [count, lastPlane] = frames.begin()->second;
        const Schedule& schedule =
            schedules_.emplace_back(Schedule{frames.size() > 1 ? std::next(frames.begin())->first : kept_[0],
                                             count < kept_[2] ? std::optional(lastPlane) : std::nullopt});
        std::int64_t due = 0;
        for (const auto& [t, frame] : frames) {
            if (t != std::exchange(due, t + schedule.period) || frame != frames.begin()->second) {
                return false;
            }
        }
        if (due < kept_[0] || (schedule.onlyPlane && count > 1)) {
            return false;
        }
    }
    return std::ranges::any_of(schedules_, [](const Schedule& each) { return each.period == 1; }) &&
           std::ranges::any_of(schedules_, [](const Schedule& each) { return !each.onlyPlane; });
}

void TakenPlanes::addTo(FileContents& contents, const Index3& size, std::int64_t samples) const {
    for (const auto& [axis, what] : {std::pair(0, " time points"), std::pair(2, " planes")}) {
        if (kept_.at(axis) < planned_.at(axis)) {
            contents.notices.push_back(
                "The acquisition was stopped early, or its end is missing: the stack has the " +
                std::to_string(kept_.at(axis)) + " of " + std::to_string(planned_.at(axis)) + what +
                " that are complete.");
        }
    }
    Recorded recorded;
    bool hasGaps = false;
    for (std::int64_t c = 0; c < kept_[1]; ++c) {
        const auto& [period, onlyPlane] = schedules_[c];
        const std::string channel = "Channel " + std::to_string(c * samples) + " was taken only at ";
        if (onlyPlane) {
            contents.notices.push_back(channel + "plane " + std::to_string(*onlyPlane) +
                                       "; its other planes are 0, and do not count as data.");
        }
        if (period > 1) {
            contents.notices.push_back(channel + "one time point in " + std::to_string(period) +
                                       "; the others are 0, and do not count as data.");
        }
        hasGaps = hasGaps || onlyPlane || period > 1;
        Recorded::Part part = Recorded::Part::of(
            Box3::at({onlyPlane.value_or(0), 0, 0}, {onlyPlane ? 1 : size[kZ], size[kY], size[kX]}));
        part.c = Range{c * samples, (c + 1) * samples};
        for (std::int64_t t = 0; t < (period > 1 ? kept_[0] : 1) && recorded.parts.size() <= kMostTakenParts;
             t += period) {
            part.t = period > 1 ? std::optional(Range{t, t + 1}) : std::nullopt;
            recorded.parts.push_back(part);
        }
    }
    if (hasGaps && recorded.parts.size() > kMostTakenParts) {
        contents.notices.emplace_back("There are too many such gaps to be left out of measurements.");
    } else if (hasGaps) {
        contents.recorded = std::move(recorded);
    }
}

}  // namespace voxkiln
