#include "gui/model/preview/sweep_values.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/ops/arguments.h"
#include "gui/model/support/numbers.h"

namespace voxkiln {
namespace {

bool hasAxes(const Parameter& parameter) {
    return parameter.kind == ParameterKind::Lengths || parameter.kind == ParameterKind::Sizes ||
           parameter.kind == ParameterKind::Factors;
}

AxisTexts sweptTexts(const Parameter& parameter, const std::string& present) {
    return hasAxes(parameter) && !present.empty() ? AxisTexts::parse(parameter, present)
                                                  : AxisTexts{{{present}}};
}

/// `precision` is the last decimal place worth keeping.
std::string sweptNumber(const Parameter& parameter, bool inMicrometres, double number, double precision) {
    if (parameter.kind == ParameterKind::Sizes && !inMicrometres) {
        // A window of 0 or less stays, to be refused.
        return formatNumber(number > 0 ? nearestOdd(number) : std::round(number));
    }
    return formatMultiple(number, parameter.isWhole && !inMicrometres ? 1 : precision);
}

double powerOfTenBelow(double number) {
    return std::pow(10.0, std::floor(std::log10(std::max(std::abs(number), 1e-300))));
}

}  // namespace

bool sweepsOverRange(const Parameter& parameter) {
    return parameter.kind != ParameterKind::Choice && parameter.kind != ParameterKind::Flag;
}

std::vector<const Parameter*> sweepableSettings(const Registry& registry, const Step& step) {
    const Operation& operation = registry.get(step.operation);
    std::vector<const Parameter*> settings;
    for (const Parameter& parameter : operation.parameters) {
        const bool hasValues = !sweepsOverRange(parameter) || hasAxes(parameter) ||
                               parameter.kind == ParameterKind::Number ||
                               (parameter.acceptsNumber && parseNumber(settingText(step, parameter)));
        // A table has no picture that its settings would change.
        if (hasValues && step.enabled && operation.resultWith(step.settings) == ResultKind::Volume &&
            hasEffect(operation, step, parameter)) {
            settings.push_back(&parameter);
        }
    }
    return settings;
}

std::string sweepUnit(const Parameter& parameter, const std::string& present) {
    if (parameter.kind != ParameterKind::Lengths && parameter.kind != ParameterKind::Sizes) {
        return {};
    }
    return sweptTexts(parameter, present).entries.back().inMicrometres ? "µm" : "voxels";
}

SweepRange proposedSweepRange(const Parameter& parameter, const std::string& present,
                              const StepSurroundings& surroundings, std::optional<double> measured) {
    const AxisTexts::Entry entry = sweptTexts(parameter, present).entries.back();
    const double scale = entry.inMicrometres ? finestSpacing(surroundings.input).value_or(1) : 1;
    const double value = parseNumber(entry.number).value_or(measured.value_or(0));
    const Interval useful = usefulRange(parameter, surroundings);
    Interval range{std::min(value / 2, value * 2), std::max(value / 2, value * 2)};
    if (parameter.kind == ParameterKind::Sizes && !entry.inMicrometres && value > 0) {
        range.high = std::max(range.high, nearestOdd(range.low) + 6);
    } else if (value == 0) {
        range = std::isfinite(useful.high - useful.low) ? useful : Interval{0, 1};
    }
    const auto tidy = [&](double number) {
        const double rounded =
            *parseNumber(sweptNumber(parameter, entry.inMicrometres, number, powerOfTenBelow(number) / 100));
        return std::clamp(rounded, parameter.limits.low * scale, parameter.limits.high * scale);
    };
    return {tidy(range.low), tidy(range.high)};
}

std::vector<std::string> sweepValues(const Parameter& parameter, const std::string& present,
                                     const SweepRange& range) {
    if (!sweepsOverRange(parameter)) {
        return parameter.kind == ParameterKind::Flag ? std::vector{formatValue(false), formatValue(true)}
                                                     : parameter.choices;
    }
    const AxisTexts now = sweptTexts(parameter, present);
    const double nowAlongX = parseNumber(now.entries.back().number).value_or(0);
    const int gaps = std::max(range.count - 1, 1);
    const double gap = (range.to - range.from) / gaps;
    std::vector<std::string> values;
    for (int index = 0; index < range.count; ++index) {
        const double alongX = index == gaps ? range.to : range.from + gap * index;
        // The ends are tried as they were typed.
        const bool isEnd = index == 0 || index == gaps || gap == 0;
        const double precision = isEnd ? powerOfTenBelow(alongX) * 1e-10 : powerOfTenBelow(gap) / 100;
        AxisTexts texts = now;
        for (AxisTexts::Entry& entry : texts.entries) {
            const std::optional<double> own = parseNumber(entry.number);
            if (&entry == &texts.entries.back()) {
                entry.number = sweptNumber(parameter, entry.inMicrometres, alongX, precision);
            } else if (own && nowAlongX != 0) {
                const double scaled = *own * alongX / nowAlongX;
                entry.number = sweptNumber(parameter, entry.inMicrometres, scaled,
                                           *own == nowAlongX ? precision : powerOfTenBelow(scaled) / 100);
            }
        }
        if (std::ranges::find(values, texts.format()) == values.end()) {
            values.push_back(texts.format());
        }
    }
    return values;
}

std::string describeSetting(const Parameter& parameter, const std::string& text) {
    if (!hasAxes(parameter)) {
        return parameter.label + " " + text;
    }
    std::vector<std::string> parts;
    for (const AxisTexts::Entry& entry : AxisTexts::parse(parameter, text).entries) {
        parts.push_back(entry.number + (entry.inMicrometres ? " µm" : ""));
    }
    return parameter.label + " " + join(parts, ", ");
}

}  // namespace voxkiln
