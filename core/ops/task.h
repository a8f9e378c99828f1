#pragma once

#include <map>
#include <variant>

#include "core/ops/engine/reduce.h"
#include "core/ops/tile.h"

namespace voxkiln {

struct Sample;
struct Store;
struct Sweep;
struct TiledTask;
class Task;

/// One frame of one of a step's inputs.
struct Reading {
    std::size_t input = 0;
    Frame frame;
};

/// How a step arrives at its values.
enum class Precision {
    Copies,    ///< each is a voxel of the input, or 0 or 1
    Integers,  ///< exact, but they may not fit the input's type
    Float32,   ///< so a float64 input loses digits
};

/// What a step makes, and from which voxels.
struct Geometry {
    /// It may have n times the input's channels. Channel c is then made from the input's channel c / n.
    VolumeInfo result;
    Precision precision = Precision::Copies;
    /// The box that is computed when `box` is wanted: larger for a step that works in blocks or on whole
    /// axes.
    std::function<Box3(const Box3& box)> computedBox = [](const Box3& box) { return box; };
    /// The box of a reading that a box of the result needs. Where it passes the edge, the input repeats.
    std::function<Box3(std::size_t reading, const Box3& box)> inputBox = [](std::size_t, const Box3& box) {
        return box;
    };
    /// The frames that a frame of the result is made from. If unset, the same frame of each input.
    std::function<std::vector<Reading>(Frame)> readings;
    /// Whether `result` describes each channel itself, because they do not follow those of the input.
    bool mixesChannels = false;
    /// Further stacks on the result's grid, to judge the step by. One that lines things up has two, which
    /// coincide where it has succeeded.
    std::vector<std::shared_ptr<const Task>> overlay;

    void computesIntensities() {
        precision = Precision::Float32;
        result.content = Content::Intensity;
    }
};

/// The voxels that one measurement covers.
enum class Scope { Frame, Channel, All };

/// What a step learns from the whole of its input.
struct Measurement {
    /// For values wherever they lie. It sees the recorded voxels of the whole scope: of each probe, or else
    /// of the first input.
    struct Scanned {
        std::function<Table(Context&, const std::vector<Scan>&)> measure;
        /// Volumes on the same grid that are made from the same readings, only to be measured.
        std::vector<std::shared_ptr<const Task>> probes;
    };
    /// For a step that must know where voxels lie, or see several inputs together. It is called for each
    /// frame of the scope, and returns the rows that it has not given to Sweep::takeRows.
    using Survey = std::function<Table(Sweep&)>;
    /// For what a few boxes tell, such as the noise. Any part of a job can take them for itself. The tile has
    /// the frame, and the step's other readings.
    struct Sampled {
        std::function<Table(Context&, const Sample&, const Tile&)> measure;
    };
    /// An operation, and settings with which it does the same without measuring.
    struct Fixed {
        std::string operation;  ///< empty for the step's own
        std::map<std::string, std::string> settings;
    };

    std::variant<Scanned, Survey, Sampled> how;
    Scope scope = Scope::Frame;
    /// From the numbers that were found. Unset if no setting can stand for them.
    std::function<Fixed(const std::vector<double>& found)> fixed;

    /// Whether a survey reads its input once, and uploads it while it works.
    bool streamsInput = false;
    /// How many of its first columns mean something to the user.
    std::size_t reportedColumns = std::numeric_limits<std::size_t>::max();

    const Scanned* scanned() const { return std::get_if<Scanned>(&how); }
    const Sampled* sampled() const { return std::get_if<Sampled>(&how); }
    /// For `fixed`: the one number becomes this setting.
    static std::function<Fixed(const std::vector<double>&)> asSetting(const std::string& name);
};

/// Any box is computed from the boxes that it reads.
struct Tiled {
    std::function<DeviceArray(Context&, const Tile&)> run;
    std::function<Scratch(const Box3& box)> scratch = [](const Box3&) { return Scratch{}; };
    /// Whether `run` takes any box as if it were the whole stack, so that a preview can estimate from a crop.
    bool isEstimable = false;
    /// Whether a tile holds the first reading only, and `run` fetches the others in turn.
    bool fetchesReadings = false;
    /// Whether a voxel of the halo costs as much as one of the result, as it does where a step iterates.
    bool worksOnHalo = false;
    /// If its blocks can be smaller: the setting for the next size down, and a task that says what that
    /// needs.
    std::function<std::pair<std::string, TiledTask>()> inSmallerBlocks;
};

/// The step walks through its inputs in its own order, piece by piece.
struct Swept {
    /// Returns the sweep's box, in any type.
    std::function<Store(Sweep&)> sweep;
    /// A quicker way to the same bits, for a box that fits the device.
    std::optional<Tiled> atOnce;
};

/// The result is rows: measured, or known from the settings alone.
struct Tabulated {
    std::variant<Measurement, Table> rows;
};

/// What most operations build.
struct TiledTask : Geometry, Tiled {
    std::optional<Measurement> measurement;  ///< taken before any tile runs

    const Geometry& geometry() const { return *this; }
    const Tiled& tiled() const { return *this; }
};

/// An operation bound to its arguments, and all that the evaluator knows of a step: geometry, and one way of
/// running.
class Task : public Geometry {
public:
    Task(const TiledTask& task)  // NOLINT(*-explicit-*)
        : Geometry(task.geometry()), way_(task.tiled()), before_(task.measurement) {}
    Task(Geometry geometry, Swept swept, std::optional<Measurement> before = {})
        : Geometry(std::move(geometry)), way_(std::move(swept)), before_(std::move(before)) {}
    Task(Geometry geometry, const Tabulated& table) : Geometry(std::move(geometry)), way_(table) {}

    // Each is null for a task that has none.
    /// How a box is computed as one tile, be that the task's way or its shortcut.
    const Tiled* tiled() const;
    const Swept* swept() const { return std::get_if<Swept>(&way_); }
    /// What is measured before it runs, or as its result.
    const Measurement* measurement() const;
    const Table* knownRows() const;

    bool measures() const { return measurement() != nullptr; }
    bool isEstimable() const { return tiled() != nullptr && tiled()->isEstimable; }

private:
    std::variant<Tiled, Swept, Tabulated> way_;
    std::optional<Measurement> before_;
};

}  // namespace voxkiln
