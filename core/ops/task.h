#pragma once

#include <any>
#include <functional>
#include <map>
#include <vector>

#include "core/ops/engine/output.h"
#include "core/ops/engine/reduce.h"
#include "core/volume/table.h"
#include "core/volume/volume.h"

namespace voxkiln {

/// A box of a volume, on the device.
struct Patch {
    DeviceArray array;
    Box3 box;
};

/// One box of a step's result to compute.
struct Tile {
    std::vector<Patch> inputs;  ///< each holds at least what Task::inputBox asked for
    Box3 box;
    DType dtype = DType::Float32;
    DeviceBuffer clipFlag;
    const Table* measured = nullptr;  ///< what Task::measure returned
    Frame frame;
    /// For a step that carries something from plane to plane: computes any box of its first input.
    std::function<DeviceArray(const Box3&)> fetch;
    /// Where it keeps that for its next tile of the same frame, which may lie anywhere.
    std::any* memo = nullptr;

    const DeviceArray& input() const { return inputs.front().array; }
    double measuredValue(std::size_t column = 0) const { return std::get<double>(measured->rows[0][column]); }
    /// For a step whose result lies on its input's grid.
    Output output() const { return {box.relativeTo(inputs.front().box), dtype, clipFlag}; }
};

struct Sweep;

/// The voxels that one measurement covers.
enum class Scope { Frame, Channel, All };

/// An operation bound to its arguments: all that the evaluator knows of a step.
class Task {
public:
    /// It may have n times the input's channels. Channel c is then made from the input's channel c / n.
    VolumeInfo result;
    /// The box that is computed when `box` is wanted: larger for a step that works in blocks or on whole
    /// axes.
    std::function<Box3(const Box3& box)> computedBox = [](const Box3& box) { return box; };
    /// The box of an input that a box of the result needs. Where it passes the edge, the input repeats.
    std::function<Box3(std::size_t input, const Box3& box)> inputBox = [](std::size_t, const Box3& box) {
        return box;
    };
    std::function<Scratch(const Box3& box)> scratch = [](const Box3&) { return Scratch{}; };
    /// Unset for a table, and for a step that always sweeps.
    std::function<DeviceArray(Context&, const Tile&)> run;

    /// If set, it sees the whole scope before any tile runs: of each probe, or else of the first input.
    std::function<Table(Context&, const std::vector<Scan>&)> measure;
    /// Volumes on the same grid that are made from the same inputs, only to be measured.
    std::vector<std::shared_ptr<const Task>> probes;
    Scope scope = Scope::Frame;
    /// Whether the arithmetic is float32, so that a float64 input loses digits.
    bool narrows = false;
    /// Whatever else decides the result besides settings and inputs, such as the text of a file.
    std::string identity;

    /// Makes a computed box piece by piece, if `run` is unset or does not fit the device. Both must give the
    /// same bits.
    std::function<void(Sweep&)> sweep;
    /// In place of `measure`. It is called for each frame of the scope in turn, and the rows are joined. It
    /// returns those that it has not given to Sweep::takeRows.
    std::function<Table(Sweep&)> survey;
    /// If its blocks can be smaller: the setting for the next size down, and a task that says what that
    /// needs.
    std::function<std::pair<std::string, Task>()> inSmallerBlocks;
    /// Whether `run` takes any box as if it were the whole stack, so that a preview can estimate from a crop.
    bool isEstimable = false;
    /// Whether a result may not fit the input's own type, even if it does not narrow.
    bool mayClip = false;
    /// The RAM that `run` takes, for each voxel of its box.
    std::uint64_t hostBytesPerVoxel = 0;
    /// By input: the channel that is read, whichever is computed.
    std::map<std::size_t, std::int64_t> fixedChannels;
    /// What the user should know about how the settings were understood, as clauses with a full stop.
    std::vector<std::string> notices;

    bool measures() const { return measure || survey; }
};

}  // namespace voxkiln
