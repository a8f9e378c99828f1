#pragma once

#include <array>
#include <limits>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace voxkiln {

struct Optics;

/// What a step makes, and what an Input parameter takes. A transform is a table whose rows are affine maps,
/// and a model is one that holds a trained classifier.
enum class ResultKind { Volume, Table, Transform, Model };
inline constexpr const char* kModelExtension = ".vkmodel";
/// "stack", "table", "transform" or "model".
std::string resultKindName(ResultKind kind);
/// Of the file for any kind but a stack.
inline std::string extensionOfRows(ResultKind kind) {
    return kind == ResultKind::Model ? kModelExtension : ".csv";
}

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
    ResultKind takes = ResultKind::Volume;  ///< for an Input
    /// For an Input whose voxels go with those of the step's input, so that both must lie on one grid.
    bool isPaired = false;
    /// For Sizes: one in micrometres becomes the nearest odd number of voxels, and not the nearest.
    bool isCentred = true;
    bool isOrdered = false;  ///< for Indices: their order and repeats count
    /// What stands in for the default, from the channel's optics; empty where they don't say.
    std::string (*fromOptics)(const Optics&) = nullptr;

    /// For a length: the default counts pixels of the finest axis, and reaches as far along the others.
    bool followsProportions = false;
    /// For a length that must span voxels on every axis, so that no form proposes it in micrometres.
    bool needsWholeVoxels = false;
    /// For Text that is made by drawing in the views. See Marking.
    bool holdsMarkings = false;
    /// The app sets it, so a form shows it only among the further settings.
    bool isBookkeeping = false;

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
