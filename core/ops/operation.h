#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/ops/known_answer.h"
#include "core/ops/parameter.h"
#include "core/volume/dtype.h"

namespace voxkiln {

class Arguments;
class Task;
struct Finding;

/// How a box of the result depends on the input; docs/internals/architecture.md has the table.
enum class Footprint { Local, Mapped, Measured, Blocks, Whole };
std::string footprintName(Footprint footprint);

/// An operation's one declaration.
struct Operation {
    std::string name;
    std::string label;
    std::string family;  ///< a heading for menus, such as "Smooth"
    std::string help;
    Footprint footprint = Footprint::Local;
    ResultKind result = ResultKind::Volume;
    /// The registry appends what all steps share: dtype, channels, and align if an input is paired.
    std::vector<Parameter> parameters;
    /// Binds the operation to checked arguments and the description of its inputs. Needs no device.
    Task (*prepare)(const Arguments&) = nullptr;
    KnownAnswer knownAnswer;
    /// Which of kSpecialDTypes its inputs may have. The graph refuses the others.
    std::vector<DType> alsoTakes;
    bool isGenerator = false;  ///< it takes nothing from its input but, by default, the shape
    bool runsUserCode = false;
    /// For a step from a pipeline file of an earlier version: writes in what was a default then.
    void (*upgrade)(std::map<std::string, std::string>& settings, int version) = nullptr;
    /// What must be found in the voxels before `prepare` is called. With table=, that is the result.
    Finding (*find)(const Arguments&) = nullptr;
    /// Set for a step whose further inputs are the tiles of the source: how many there should be, or 0.
    std::int64_t (*expectedTiles)(const Arguments&) = nullptr;

    ResultKind resultWith(const std::map<std::string, std::string>& settings) const;
    /// Null if there is no such parameter.
    const Parameter* findParameter(std::string_view key) const;
};

}  // namespace voxkiln
