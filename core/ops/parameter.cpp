#include "core/ops/parameter.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

struct Unit {
    std::string_view suffix;
    double perMicrometre;  ///< 0 for voxels
};

// Both micro signs: the one on keyboards, and the Greek letter.
constexpr std::array<Unit, 12> kUnits{{{"um", 1},
                                       {"µm", 1},
                                       {"μm", 1},
                                       {"micron", 1},
                                       {"microns", 1},
                                       {"nm", 1e3},
                                       {"mm", 1e-3},
                                       {"px", 0},
                                       {"pixel", 0},
                                       {"pixels", 0},
                                       {"voxel", 0},
                                       {"voxels", 0}}};

double finiteNumber(std::string_view text) {
    const auto number = parseNumber(trim(text));
    if (!number || !std::isfinite(*number)) {
        throw UsageError(text.find(',') != std::string_view::npos
                             ? "expected one number, with a point for decimals"
                             : "expected a finite number");
    }
    return *number;
}

double withinLimits(double number, const Parameter& parameter) {
    const Interval& limits = parameter.limits;
    if (parameter.isWhole && number != std::floor(number)) {
        throw UsageError("expected a whole number");
    }
    if (number < limits.low || number > limits.high) {
        throw UsageError("out of range; it must be from " + formatNumber(limits.low) + " to " +
                         formatNumber(limits.high));
    }
    return number;
}

std::string_view withoutBrackets(std::string_view text) {
    const bool bracketed =
        (text.starts_with('(') && text.ends_with(')')) || (text.starts_with('[') && text.ends_with(']'));
    return bracketed ? text.substr(1, text.size() - 2) : text;
}

const Unit* takeUnit(std::string& text) {
    const std::string lower = lowercase(text);
    for (const Unit& unit : kUnits) {
        if (lower.ends_with(unit.suffix)) {
            text.resize(text.size() - unit.suffix.size());
            return &unit;
        }
    }
    return nullptr;
}

AxisValue parseAxisValue(const Parameter& parameter, const std::string& text, const Unit* unit) {
    const double number = finiteNumber(text);
    if (unit != nullptr && parameter.kind == ParameterKind::Factors) {
        throw UsageError("a factor has no unit");
    }
    if (unit != nullptr && unit->perMicrometre > 0) {
        if (number < 0 && parameter.limits.low >= 0) {
            throw UsageError("out of range; a length cannot be negative");
        }
        return {number / unit->perMicrometre, true};
    }
    if (parameter.kind == ParameterKind::Sizes && number != std::floor(number)) {
        throw UsageError("a size in voxels must be a whole number");
    }
    return {withinLimits(number, parameter), false};
}

AxisValues parseAxisValues(const Parameter& parameter, std::string_view text) {
    std::vector<std::string> parts = split(withoutBrackets(text), ',');
    // Two numbers are refused even for a 2D image, because "1,5" may mean one and a half.
    if (parts.size() != 1 && parts.size() != 3) {
        throw UsageError("expected one number, or three for z,y,x, with a point for decimals");
    }
    std::vector<const Unit*> units(parts.size());
    std::ranges::transform(parts, units.begin(), takeUnit);
    if (parts.size() == 3 && units[0] == nullptr && units[1] == nullptr) {
        units[0] = units[1] = units[2];
    }
    AxisValues values{.perAxis = parts.size() == 3};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        values.values[axis] =
            parseAxisValue(parameter, parts[axis % parts.size()], units[axis % parts.size()]);
    }
    return values;
}

bool parseFlag(std::string_view text) {
    const std::string word = lowercase(text);
    const bool on = word == "true" || word == "yes" || word == "on" || word == "1";
    if (!on && word != "false" && word != "no" && word != "off" && word != "0") {
        throw UsageError("expected true or false");
    }
    return on;
}

std::vector<int> parseIndices(const Parameter& parameter, std::string_view text) {
    std::vector<int> indices;
    for (const std::string& part : split(withoutBrackets(text), ',')) {
        const auto index = parseInteger(part);
        if (!index || *index < 0 || *index > std::numeric_limits<int>::max()) {
            throw UsageError("expected channel numbers, counted from 0, such as 0,2");
        }
        indices.push_back(static_cast<int>(*index));
    }
    if (!parameter.isOrdered) {
        std::ranges::sort(indices);
        indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
    }
    return indices;
}

/// As in "0,25 0,5" or "0,25; 1": whole numbers in groups of one or two, which no list of ours is made of.
bool seemsToHaveDecimalCommas(std::string list) {
    std::ranges::replace(list, ';', ' ');
    std::vector<std::string> groups = split(list, ' ');
    std::erase_if(groups, [](const std::string& group) { return group.empty() || group == ","; });
    std::ptrdiff_t most = 0;
    for (const std::string& group : groups) {
        most = std::max(most, std::count(group.begin() + 1, group.end() - (group.size() > 1 ? 1 : 0), ','));
    }
    return groups.size() > 1 && most == 1 && list.find('.') == std::string::npos;
}

/// Rows of a matrix may be in brackets of their own, or end in a semicolon.
std::vector<double> parseNumbers(const Parameter& parameter, std::string_view text) {
    std::string plain(text);
    std::erase_if(
        plain, [](char letter) { return std::string_view("[]()").find(letter) != std::string_view::npos; });
    const bool hasRows = std::ranges::count(text, ']') + std::ranges::count(text, ')') > 1;
    if (!hasRows && seemsToHaveDecimalCommas(plain)) {
        throw UsageError("use a point for decimals, and the same mark between all numbers");
    }
    std::ranges::replace(plain, ';', ',');
    std::vector<double> numbers;
    for (const std::string& group : split(plain, ',')) {
        for (const std::string& part : split(group, ' ')) {
            if (!part.empty() || group.empty()) {
                numbers.push_back(withinLimits(finiteNumber(part), parameter));
            }
        }
    }
    return numbers;
}

Value parseTrimmed(const Parameter& parameter, std::string_view text) {
    if (text.empty()) {
        throw UsageError("the value is missing");
    }
    switch (parameter.kind) {
        case ParameterKind::Number: return withinLimits(finiteNumber(text), parameter);
        case ParameterKind::Lengths:
        case ParameterKind::Sizes:
        case ParameterKind::Factors: return parseAxisValues(parameter, text);
        case ParameterKind::Flag: return parseFlag(text);
        case ParameterKind::Indices: return parseIndices(parameter, text);
        case ParameterKind::Numbers: return parseNumbers(parameter, text);
        case ParameterKind::Text:
        case ParameterKind::File: return std::string(text);
        case ParameterKind::Input:
            return parameter.acceptsNumber && parseNumber(text) ? Value(finiteNumber(text))
                                                                : std::string(text);
        case ParameterKind::Choice: break;
    }
    const std::string word = lowercase(text);
    if (std::ranges::find(parameter.choices, word) == parameter.choices.end()) {
        throw UsageError("unknown choice; " + suggest(word, parameter.choices));
    }
    return word;
}

struct Formatter {
    std::string operator()(double number) const { return formatNumber(number); }
    std::string operator()(const std::string& text) const { return text; }
    std::string operator()(bool flag) const { return flag ? "true" : "false"; }

    template <class Number>
    std::string operator()(const std::vector<Number>& numbers) const {
        std::vector<std::string> parts(numbers.size());
        std::ranges::transform(numbers, parts.begin(), [](double number) { return formatNumber(number); });
        return join(parts, ",");
    }

    std::string operator()(const AxisValues& axes) const {
        const bool anyPhysical = std::ranges::any_of(axes.values, &AxisValue::inMicrometres);
        std::vector<std::string> parts(axes.perAxis ? 3 : 1);
        for (std::size_t axis = 0; axis < parts.size(); ++axis) {
            const AxisValue& value = axes.values[axis];
            parts[axis] = formatNumber(value.number) + (value.inMicrometres ? "um" : anyPhysical ? "px" : "");
        }
        return join(parts, ",");
    }
};

}  // namespace

std::string resultKindName(ResultKind kind) {
    return std::array{"stack", "table", "transform", "model"}.at(static_cast<std::size_t>(kind));
}

std::string Parameter::unit() const {
    const bool isLength = kind == ParameterKind::Lengths || kind == ParameterKind::Sizes;
    return isLength ? "voxels or um" : isIntensity ? "intensity" : "";
}

bool isLengthUnit(std::string_view word) {
    return std::ranges::find(kUnits, lowercase(word), &Unit::suffix) != kUnits.end();
}

Value parseValue(const Parameter& parameter, std::string_view text) {
    try {
        Value value = parseTrimmed(parameter, trim(text));
        if (parameter.check != nullptr) {
            parameter.check(value);
        }
        return value;
    } catch (const UsageError& error) {
        const std::string quoted = quote(trim(text));
        throw UsageError(parameter.name + "=" + quoted.substr(1, quoted.size() - 2) + ": " + error.what());
    }
}

std::string formatValue(const Value& value) {
    return std::visit(Formatter{}, value);
}

}  // namespace voxkiln
