#pragma once

#include <string>
#include <vector>

#include "core/pipeline/pipeline.h"
#include "core/volume/finest_spacing.h"

// What a form needs to know about a step's settings, all drawn from the operation's declaration.

namespace voxkiln {

/// What a step has to work with.
struct StepSurroundings {
    VolumeInfo input;
    Interval intensities;
    /// The ids that it may name as an input, in order and with "source" first.
    std::map<ResultKind, std::vector<std::string>> earlierResults;
    std::int64_t channel = 0;  ///< whose optics a form shows

    const Optics& optics() const { return input.optics[channel]; }
    /// "name@channel" for a setting that the channels' optics give differently, and else its name.
    std::string keyOf(const Parameter& parameter) const;
    std::vector<std::string> earlier(ResultKind kind) const {
        return earlierResults.contains(kind) ? earlierResults.at(kind) : std::vector<std::string>();
    }
};

/// The step's own value, or else what the optics give, or else the default. Empty if there is none.
std::string settingText(const Step& step, const Parameter& parameter,
                        const StepSurroundings& surroundings = {});
bool hasEffect(const Operation& operation, const Step& step, const Parameter& parameter,
               const StepSurroundings& surroundings = {});

/// For the slider of a plain number.
Interval usefulRange(const Parameter& parameter, const StepSurroundings& surroundings);

/// A step that can run at once, with lengths that are the same in micrometres on every axis.
Step proposedStep(const Operation& operation, const StepSurroundings& surroundings);
/// `step` with one setting changed, and without those that then have no effect. An empty `text` resets it.
Step withSetting(const Operation& operation, Step step, const Parameter& parameter, const std::string& text,
                 const StepSurroundings& surroundings);

/// One value or three, as typed. Unlike AxisValues it can hold a bad value, which the user must be shown.
struct AxisTexts {
    struct Entry {
        std::string number;
        bool inMicrometres = false;
    };
    std::vector<Entry> entries;

    static AxisTexts parse(const Parameter& parameter, const std::string& text);
    std::string format() const;
    /// The same lengths, as near as can be, in the other unit or form. One value stands for the X axis.
    AxisTexts converted(const Parameter& parameter, const VolumeInfo& input, bool toMicrometres,
                        bool perAxis) const;
};

}  // namespace voxkiln
