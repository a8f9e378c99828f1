#include "core/formats/acquisition/stated_times.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// A clock that reads more counts from a date, and has no digits to spare for less than a microsecond.
constexpr double kLongestExperiment = 1e8;
constexpr double kIntervalTolerance = 0.1;

double medianStepOf(const std::vector<double>& stamps) {
    std::vector<double> steps(stamps.size());
    std::adjacent_difference(stamps.begin(), stamps.end(), steps.begin());
    const auto middle = steps.begin() + (std::ssize(steps) + 1) / 2;
    std::nth_element(steps.begin() + 1, middle, steps.end());
    return *middle;
}

bool areEvenStamps(const std::vector<double>& stamps, double interval) {
    double t = 0;
    return std::ranges::all_of(
        stamps, [&](double stamp) { return std::abs(stamp - interval * t++) <= 1e-12 * stamps.back(); });
}

}  // namespace

Timing statedTiming(std::vector<double> stamps, std::optional<double> planned) {
    planned = planned > 0 ? toSeconds(planned, "s") : std::nullopt;
    const double first = stamps.empty() ? 0 : stamps.front();
    for (double& stamp : stamps) {
        stamp =
            std::abs(first) > kLongestExperiment ? std::round((stamp - first) * 1e6) / 1e6 : stamp - first;
    }
    Timing timing = Timing::ofStamps(std::move(stamps));
    if (!timing.interval || !toSeconds(timing.stamps.back(), "s")) {
        return {.interval = planned};
    }
    // The median allows for a pause.
    for (const double measured : {*timing.interval, medianStepOf(timing.stamps)}) {
        if (planned && std::abs(measured - *planned) <= kIntervalTolerance * *planned) {
            timing.interval = planned;
        }
    }
    if (areEvenStamps(timing.stamps, timing.interval.value_or(0))) {
        timing.stamps.clear();
    }
    return timing;
}

double secondsOfDate(std::string_view text) {
    text = trim(text);
    text.remove_suffix(text.ends_with('Z') ? 1 : 0);
    const std::size_t gap = text.find_first_of(" T");
    std::string digits(text.substr(0, gap));
    std::erase(digits, '-');
    const std::optional<unsigned> number = parseWhole<unsigned>(digits);
    if (gap == std::string_view::npos || digits.size() != 8 || !number) {
        return NAN;
    }
    const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(*number / 10000)),
                                           std::chrono::month(*number / 100 % 100),
                                           std::chrono::day(*number % 100)};
    const std::vector<std::string> clock = split(text.substr(gap + 1), ':');
    if (!date.ok() || clock.size() != 3) {
        return NAN;
    }
    double seconds = 0;
    for (const std::string& part : clock) {
        seconds = 60 * seconds + parseNumber(part).value_or(NAN);
    }
    const std::chrono::duration<double> midnight = std::chrono::sys_days(date).time_since_epoch();
    return midnight.count() + seconds;
}

}  // namespace voxkiln
