#pragma once

#include <array>
#include <limits>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace voxkiln {

enum class ParameterKind {
    Number,   ///< double
    Lengths,  ///< AxisValues: a distance, in voxels or micrometres
    Sizes,    ///< AxisValues: a window, in whole voxels or micrometres
    Factors,  ///< AxisValues without a unit
    Choice,   ///< std::string: one of `choices`
    Flag,     ///< bool
    Input,    ///< std::string: a step's id, "source" or a file; a number too if `acceptsNumber`
    Indices,  ///< std::vector<int>: channel numbers, from 0
    Numbers,  ///< std::vector<double>, written with commas
    Text,     ///< std::string, such as a formula
    File,     ///< std::string: the name of a file that is not a stack
};

struct Interval {
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
};

struct AxisValue {
    double number = 0;
    bool inMicrometres = false;

    bool operator==(const AxisValue&) const = default;
};

/// One value for every axis longer than 1, or three values for z, y and x.
struct AxisValues {
    std::array<AxisValue, 3> values;
    bool perAxis = false;  ///< if not, all three are equal

    bool operator==(const AxisValues&) const = default;
};

using Value = std::variant<double, AxisValues, std::string, bool, std::vector<int>, std::vector<double>>;

/// One setting of an operation. Forms, validation, pipeline files and the reference page all come from this.
struct Parameter {
    std::string name;
    std::string label;
    std::string help;
    ParameterKind kind = ParameterKind::Number;
    std::string defaultValue;  ///< as text; empty if it has none
    bool required = false;
    Interval limits;            ///< values outside are refused; in voxels, for lengths and sizes
    Interval slider;            ///< a useful range, in voxels for lengths and sizes; not set if `isIntensity`
    bool isIntensity = false;   ///< in the unit of the voxel values, so a useful range is that of the data
    bool isDifference = false;  ///< with `isIntensity`: of two voxel values, so a useful range starts at 0
    std::vector<std::string> choices;
    bool acceptsNumber = false;
    bool expectsFile = false;  ///< no step is a likely choice, so a form proposes none
    bool advanced = false;     ///< a form may fold it away
    /// "key=value": it has an effect only then. "key=" means that the other setting is not given.
    std::string onlyWith;
    bool isWhole = false;  ///< takes whole numbers only
    /// Throws UsageError for a value that its kind allows but the operation does not, such as a bad formula.
    void (*check)(const Value&) = nullptr;
    /// What a form starts with where the voxel size is unknown, if the default would serve badly there.
    std::string uncalibratedProposal;

    /// "voxels or um", "intensity" or "".
    std::string unit() const;
};

/// Whether the word is a unit that a length may end in, such as "um".
bool isLengthUnit(std::string_view word);

/// Reads and checks a value as a user types it. Throws UsageError, whose message starts with "key=value".
Value parseValue(const Parameter& parameter, std::string_view text);
/// The canonical text, which parseValue reads back as the same value.
std::string formatValue(const Value& value);

}  // namespace voxkiln
