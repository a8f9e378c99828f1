#include "core/ops/align/shift_table.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

/// Further digits are noise, and would turn a copy into an interpolation.
double inPartsOf(double parts, double value) {
    return std::round(value * parts) / parts + 0.0;  // not -0
}

}  // namespace

ShiftTable::ShiftTable(const VolumeInfo& stack, Motion motion, std::vector<std::string> leading)
    : stack_(stack), hasMatrix_(motion != Motion::Translation), table_{std::move(leading), {}} {
    std::vector<std::string>& columns = table_.columns;
    columns.insert(columns.end(), {"dz", "dy", "dx"});
    for (const Axis axis : kAxes) {
        if (stack.spacing[axis]) {
            columns.push_back("d" + axisName(axis) + "_um");
        }
    }
    columns.insert(columns.end(), {"quality", "matched"});
    if (hasMatrix_) {
        columns.insert(columns.end(), {"zz", "zy", "zx", "yz", "yy", "yx", "xz", "xy", "xx"});
    }
}

void ShiftTable::add(std::vector<Table::Cell> leading, const Placement& movement,
                     std::optional<double> quality) {
    std::vector<Table::Cell>& row = table_.rows.emplace_back(std::move(leading));
    const Vector3 steps = stack_.placement.steps();
    Vector3 voxels{};
    for (const Axis axis : kAxes) {
        voxels[axis] = inPartsOf(1e3, movement.rows[axis][3] / steps[axis]);
        row.emplace_back(voxels[axis]);
    }
    for (const Axis axis : kAxes) {
        if (stack_.spacing[axis]) {
            row.emplace_back(inPartsOf(1e10, voxels[axis] * steps[axis]));
        }
    }
    row.emplace_back(inPartsOf(1e3, quality.value_or(0)));
    row.emplace_back(std::int64_t{quality ? 1 : 0});
    for (std::size_t term = 0; hasMatrix_ && term < 9; ++term) {
        row.emplace_back(inPartsOf(1e7, movement.rows[term / 3][term % 3]));
    }
}

void ShiftTable::addSeconds() {
    if (stack_.timing.isKnown() && stack_.shape.t > 1) {
        table_.columns.emplace_back("t_s");
        for (std::int64_t t = 0; t < std::ssize(table_.rows); ++t) {
            table_.rows[t].emplace_back(stack_.timing.secondsAt(t));
        }
    }
}

Vector3 shiftInRow(const FramedTable& table, std::size_t row) {
    Vector3 shift{};
    for (const Axis axis : kAxes) {
        const std::optional<std::size_t> column = table.findColumn("d" + axisName(axis));
        shift[axis] = column ? table.finiteAt(row, *column) : 0;
    }
    return shift;
}

std::string listOfFew(const std::vector<std::string>& items) {
    constexpr std::ptrdiff_t kMostListed = 8;
    if (items.size() == 1) {
        return items.front();
    }
    const bool isCut = std::ssize(items) > kMostListed + 1;
    return join({items.begin(), isCut ? items.begin() + kMostListed : items.end() - 1}, ", ") + " and " +
           (isCut ? std::to_string(std::ssize(items) - kMostListed) + " more" : items.back());
}

std::int64_t channelSetting(const Arguments& arguments, const std::string& name, const VolumeInfo& stack) {
    const std::int64_t channel = std::llround(arguments.number(name));
    if (channel >= stack.shape.c) {
        throw UsageError(name + "=" + std::to_string(channel) + " names no channel; the stack has " +
                         std::to_string(stack.shape.c) + ", counted from 0");
    }
    return channel;
}

Parameter channelToMatchParameter(const std::string& name, const std::string& label,
                                  const std::string& help) {
    return {.name = name,
            .label = label,
            .help = help,
            .defaultValue = "0",
            .limits = {0, kMostChannels - 1},
            .slider = {0, 4},
            .isWhole = true};
}

Parameter motionParameter(const std::string& help) {
    return {.name = "model",
            .label = "Movement",
            .help = help,
            .kind = ParameterKind::Choice,
            .defaultValue = "translation",
            .choices = {"translation", "rigid", "affine"}};
}

std::vector<Parameter> withShiftTable(std::vector<Parameter> own) {
    own.push_back({.name = "table",
                   .label = "Table",
                   .help = "With shifts, the result is not the stack but the table of what was found, to "
                           "save or to use in a later step.",
                   .kind = ParameterKind::Choice,
                   .defaultValue = "none",
                   .choices = {"none", "shifts"},
                   .advanced = true});
    return own;
}

double known::texture(double z, double y, double x) {
    return std::round(3000 + 900 * std::sin(0.002 * x * x + 0.9 * z) +
                      900 * std::sin(0.7 * y - 0.5 * z + 3 * std::sin(0.11 * x)) +
                      900 * std::sin(0.03 * y * y + 0.37 * x + 0.06 * z * z));
}

}  // namespace voxkiln
