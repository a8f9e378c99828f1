#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/formats/file_source.h"

namespace voxkiln {

/// Where an array lies, in the numbers of its file.
struct ArrayPlace {
    Placement toWorld;      ///< a column of zeros for an axis that the file lacks
    Spacing steps;          ///< the voxel size, as far as it is known
    std::string unit;       ///< of both; empty if there is none
    bool isStated = false;  ///< whether the file has a field for the origin
    bool holdsAnyPlace = true;

    /// For writing: in the unit of the stack's own file if the format `canName` that, else in micrometres.
    static ArrayPlace of(const VolumeInfo& info, bool (*canName)(const std::string& unit) = nullptr);
    /// Sets the voxel size and the place, and then applies the stack note. The time must be set before.
    void addTo(FileContents& contents, std::string_view stackNote) const;
};

/// The same stack, with a step of 1 on an axis of unknown size, which is what other programs assume.
VolumeInfo withUnitStepsWhereUnknown(VolumeInfo info);

/// The axes x, y, z and t as ITK's formats have them: a vector for each, with a component for each.
struct ArrayAxes {
    std::vector<std::int64_t> sizes;
    std::vector<std::vector<double>> vectors;  ///< from one voxel to the next; time is in seconds
    std::vector<double> origin;

    /// Leaves out the axes at the end that say nothing.
    static ArrayAxes of(const VolumeInfo& info, const ArrayPlace& place);
    /// `letters` names the axes, fastest first.
    Placement toWorld(const std::string& letters) const;
};

/// `start` is the time of the first time point. Nothing is known without a unit of time.
Timing arrayTiming(std::optional<double> step, std::optional<double> start, std::string_view unit);
/// Without the rounding error of the sums that led to it, and without a sign on zero.
double tidyNumber(double number, int digits = 15);
/// The number with the fewest digits that is this float, so that 0.2 stays 0.2.
double decimalOf(float number);

}  // namespace voxkiln
