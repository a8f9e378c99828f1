#include "gui/model/document/step_settings.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/arguments.h"

namespace voxkiln {
namespace {

constexpr std::string_view kMicrometres = "um";
constexpr std::string_view kVoxels = "px";

bool isDistance(const Parameter& parameter) {
    return parameter.kind == ParameterKind::Lengths || parameter.kind == ParameterKind::Sizes;
}

/// For a setting that must be given and has no default.
std::string startingValue(const Parameter& parameter, const StepSurroundings& surroundings) {
    switch (parameter.kind) {
        case ParameterKind::Choice: return parameter.choices.front();
        case ParameterKind::Flag: return formatValue(false);
        case ParameterKind::Indices: return "0";
        case ParameterKind::Numbers:
        case ParameterKind::Text:
        case ParameterKind::File: return "";
        case ParameterKind::Input:
            if (parameter.takes != ResultKind::Volume) {
                const std::vector<std::string> ids = surroundings.earlier(parameter.takes);
                return ids.empty() ? "" : ids.back();
            }
            return parameter.acceptsNumber ? "0" : std::string(kSourceId);
        default: break;
    }
    if (parameter.isIntensity) {
        return formatNumber(std::midpoint(surroundings.intensities.low, surroundings.intensities.high), 3);
    }
    const double gentle = parameter.kind == ParameterKind::Sizes ? 3 : 1;
    return formatNumber(std::clamp(gentle, parameter.slider.low, parameter.slider.high));
}

/// Nothing if the default serves.
std::optional<std::string> proposedValue(const Parameter& parameter, const StepSurroundings& surroundings) {
    if (!parameter.uncalibratedProposal.empty() && !finestSpacing(surroundings.input)) {
        return parameter.uncalibratedProposal;
    }
    const bool needed = parameter.required && parameter.defaultValue.empty() && !parameter.expectsFile;
    const std::string text = needed ? startingValue(parameter, surroundings) : parameter.defaultValue;
    if (isDistance(parameter) && !parameter.needsWholeVoxels && !text.empty() &&
        finestSpacing(surroundings.input)) {
        const VolumeInfo& input = surroundings.input;
        const AxisTexts physical = AxisTexts::parse(parameter, text).converted(parameter, input, true, false);
        if (parameter.kind == ParameterKind::Lengths) {
            return physical.format();
        }
        // A window is a whole number of voxels, which micrometres would hide.
        const AxisTexts window = physical.converted(parameter, input, false, true);
        if (std::ranges::any_of(kAxes, [&](Axis axis) {
                return input.shape.space[axis] > 1 &&
                       window.entries[axis].number != window.entries[kX].number;
            })) {
            return window.format();
        }
    }
    return needed ? std::optional(text) : std::nullopt;
}

void propose(Step& step, const Parameter& parameter, const StepSurroundings& surroundings) {
    if (const std::optional<std::string> value = proposedValue(parameter, surroundings)) {
        step.settings[parameter.name] = *value;
    }
}

}  // namespace

std::string StepSurroundings::keyOf(const Parameter& parameter) const {
    const bool differs = parameter.fromOptics != nullptr && !input.optics.isUniform() &&
                         std::ranges::any_of(input.optics.list(input.shape.c), [&](const Optics& other) {
                             return parameter.fromOptics(other) != parameter.fromOptics(optics());
                         });
    return parameter.name + (differs ? "@" + std::to_string(channel) : "");
}

std::string settingText(const Step& step, const Parameter& parameter, const StepSurroundings& surroundings) {
    for (const std::string& key : {surroundings.keyOf(parameter), parameter.name}) {
        if (const auto found = step.settings.find(key); found != step.settings.end()) {
            return found->second;
        }
    }
    const std::string optical =
        parameter.fromOptics != nullptr ? parameter.fromOptics(surroundings.optics()) : "";
    return optical.empty() ? parameter.defaultValue : optical;
}

bool hasEffect(const Operation& operation, const Step& step, const Parameter& parameter,
               const StepSurroundings& surroundings) {
    const std::vector<std::string> condition = split(parameter.onlyWith, '=');
    const Parameter* other = condition.size() == 2 ? operation.findParameter(condition.front()) : nullptr;
    if (other == nullptr) {
        return true;
    }
    return condition.back().empty() ? !step.settings.contains(other->name)
                                    : settingText(step, *other, surroundings) == condition.back();
}

Interval usefulRange(const Parameter& parameter, const StepSurroundings& surroundings) {
    const Interval& values = surroundings.intensities;
    if (parameter.isDifference) {
        return {0, (values.high - values.low) / 2};
    }
    return parameter.isIntensity ? Interval{std::min(values.low, 0.0), values.high} : parameter.slider;
}

Step proposedStep(const Operation& operation, const StepSurroundings& surroundings) {
    Step step{.operation = operation.name};
    for (const Parameter& parameter : operation.parameters) {
        if (hasEffect(operation, step, parameter, surroundings)) {
            propose(step, parameter, surroundings);
        }
    }
    return step;
}

Step withSetting(const Operation& operation, Step step, const Parameter& parameter, const std::string& text,
                 const StepSurroundings& surroundings) {
    const std::string key = surroundings.keyOf(parameter);
    if (text.empty()) {
        step.settings.erase(step.settings.contains(key) ? key : parameter.name);
        propose(step, parameter, surroundings);
    } else {
        step.settings[key] = text;
    }
    for (const Parameter& other : operation.parameters) {
        if (&other == &parameter) {
            continue;
        }
        if (!hasEffect(operation, step, other, surroundings)) {
            step.settings.erase(other.name);
            step.settings.erase(surroundings.keyOf(other));
        } else if (other.required && !step.settings.contains(other.name)) {
            propose(step, other, surroundings);
        }
    }
    return step;
}

AxisTexts AxisTexts::parse(const Parameter& parameter, const std::string& text) {
    AxisTexts texts;
    try {
        const auto values = std::get<AxisValues>(parseValue(parameter, text));
        for (const AxisValue& value : values.values) {
            texts.entries.push_back({formatNumber(value.number), value.inMicrometres});
        }
        texts.entries.resize(values.perAxis ? kAxes.size() : 1);
    } catch (const UsageError&) {
        for (const std::string& part : split(text, ',')) {
            const bool physical = part.ends_with(kMicrometres);
            const std::string_view unit = physical ? kMicrometres : kVoxels;
            texts.entries.push_back(
                {part.substr(0, part.size() - (part.ends_with(unit) ? unit.size() : 0)), physical});
        }
        if (texts.entries.size() != kAxes.size() && texts.entries.size() != 1) {
            texts.entries = {{text}};
        }
    }
    return texts;
}

std::string AxisTexts::format() const {
    // A unit on the last of three numbers alone would apply to all of them.
    const std::string_view voxels = std::ranges::any_of(entries, &Entry::inMicrometres) ? kVoxels : "";
    std::vector<std::string> parts;
    parts.reserve(entries.size());
    for (const Entry& entry : entries) {
        parts.push_back(entry.number + std::string(entry.inMicrometres ? kMicrometres : voxels));
    }
    return join(parts, ",");
}

AxisTexts AxisTexts::converted(const Parameter& parameter, const VolumeInfo& input, bool toMicrometres,
                               bool perAxis) const {
    AxisTexts result;
    for (const Axis axis : perAxis ? std::vector{kZ, kY, kX} : std::vector{kX}) {
        Entry entry = entries.size() == 1 ? entries.front() : entries[axis];
        std::optional<double> number = parseNumber(entry.number);
        // One value leaves an axis of length 1 alone, and so must three.
        if (perAxis && entries.size() == 1 && input.shape.space[axis] == 1) {
            entry.inMicrometres = false;
            number = parameter.kind == ParameterKind::Lengths ? 0 : 1;
        }
        const std::optional<double>& step = input.spacing[axis];
        if (number && step && entry.inMicrometres != toMicrometres) {
            number = toMicrometres ? *number * *step : *number / *step;
            entry.inMicrometres = toMicrometres;
            const bool isWindow = parameter.kind == ParameterKind::Sizes && !toMicrometres;
            number = isWindow ? nearestOdd(std::max(*number, 0.0)) : parseNumber(formatNumber(*number, 3));
        }
        result.entries.push_back({number ? formatNumber(*number) : entry.number, entry.inMicrometres});
    }
    return result;
}

}  // namespace voxkiln
