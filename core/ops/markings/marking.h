#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/ops/arguments.h"

// What users click and draw in the views, as the text of a setting.

namespace voxkiln {

/// Written "[NAME:] WORD [t=] [c=] [radius=] [plane=] z,y,x ...", with semicolons between several. The points
/// are voxels of the source, so that neither a resampling step nor a corrected voxel size moves them.
struct Marking {
    std::string name;
    std::string word;  ///< what it is or does, such as "ellipse" or "delete"
    std::optional<std::int64_t> t;
    std::optional<std::int64_t> c;
    double radius = 0;          ///< in the source's voxels along x
    std::optional<Axis> plane;  ///< keeps it in the plane across this axis
    std::vector<Index3> points;

    bool isIn(Frame frame) const { return t.value_or(frame.t) == frame.t && c.value_or(frame.c) == frame.c; }
    bool operator==(const Marking&) const = default;
};

/// A word that a setting takes, and how many points go with it.
struct MarkingKind {
    std::string_view word;
    std::size_t fewestPoints = 1;
    std::size_t mostPoints = std::numeric_limits<std::size_t>::max();
};

/// Those that a name cannot hold.
inline constexpr std::string_view kMarkingSeparators = ";:\"";

/// Without `kinds`, it takes any word. Throws UsageError.
std::vector<Marking> parseMarkings(std::string_view text, std::span<const MarkingKind> kinds = {});
std::string formatMarkings(const std::vector<Marking>& markings);
std::string formatPoint(const Index3& point);

/// Those of a setting, which may be left out. Throws UsageError for one in a frame that the input lacks.
std::vector<Marking> markingsOf(const Arguments& arguments, const std::string& name);
/// made_for=, for a step whose markings mean nothing in another stack.
Parameter madeForParameter();
bool isMadeForAnotherStack(const Arguments& arguments);

}  // namespace voxkiln
