#pragma once

#include <string>
#include <vector>

#include "gui/model/document/step_settings.h"

// Which values a sweep tries for one setting. `present` is always the setting's text now, or empty.

namespace voxkiln {

struct SweepRange {
    double from = 0;
    double to = 1;
    int count = 4;
};

/// None if the step is off.
std::vector<const Parameter*> sweepableSettings(const Registry& registry, const Step& step);
/// If not, a sweep tries every choice.
bool sweepsOverRange(const Parameter& parameter);
/// That of a SweepRange: "µm", "voxels" or nothing.
std::string sweepUnit(const Parameter& parameter, const std::string& present);
/// Around the present value or, if the step finds its own, around what it has `measured`.
SweepRange proposedSweepRange(const Parameter& parameter, const std::string& present,
                              const StepSurroundings& surroundings, std::optional<double> measured);
/// Evenly spaced, rounded as the setting needs and without repeats. For a setting with a value for each axis
/// the range is that of x, and z and y keep their proportion to it.
std::vector<std::string> sweepValues(const Parameter& parameter, const std::string& present,
                                     const SweepRange& range);
/// Such as "Sigma 0.5 µm".
std::string describeSetting(const Parameter& parameter, const std::string& text);

}  // namespace voxkiln
