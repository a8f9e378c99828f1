#pragma once

#include "core/ops/align/fit.h"
#include "core/ops/arguments.h"

// What the declarations of the steps that line things up have in common.

namespace voxkiln {

inline constexpr const char* kAlignFamily = "Line up";

/// The rows of a transform, as apply_transform reads them.
class ShiftTable {
public:
    /// The rows start with the columns `leading`.
    ShiftTable(const VolumeInfo& stack, Motion motion, std::vector<std::string> leading = {"t", "c"});

    /// `movement` takes a point of the specimen to where it should be. Without a quality, nothing has
    /// matched.
    void add(std::vector<Table::Cell> leading, const Placement& movement, std::optional<double> quality);
    /// For rows that are one to a time point.
    void addSeconds();
    Found found(std::vector<std::string> notices = {}) const { return Found::of(table_, std::move(notices)); }

private:
    const VolumeInfo& stack_;
    bool hasMatrix_;
    Table table_;
};

/// dz, dy and dx of a row.
Vector3 shiftInRow(const FramedTable& table, std::size_t row);
/// "3, 4 and 9", cut short if there are many.
std::string listOfFew(const std::vector<std::string>& items);

/// Throws UsageError unless the stack has it.
std::int64_t channelSetting(const Arguments& arguments, const std::string& name, const VolumeInfo& stack);
Parameter channelToMatchParameter(const std::string& name, const std::string& label, const std::string& help);
Parameter motionParameter(const std::string& help);
/// `own`, followed by table=.
std::vector<Parameter> withShiftTable(std::vector<Parameter> own);

namespace known {
/// Has detail at every scale, and does not repeat.
double texture(double z, double y, double x);
}  // namespace known

}  // namespace voxkiln
