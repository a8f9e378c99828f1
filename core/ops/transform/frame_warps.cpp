#include "core/ops/transform/frame_warps.h"

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

/// From the indices of the result to those of the input.
Placement matrixOfRow(const FramedTable& transform, std::size_t row, const VolumeInfo& stack,
                      const VolumeInfo& grid) {
    Placement map;
    bool hasAny = false;
    const auto cell = [&](const std::string& name, double neutral) {
        const std::optional<std::size_t> column = transform.findColumn(name);
        hasAny = hasAny || column;
        return column ? transform.finiteAt(row, *column) : neutral;
    };
    for (const Axis axis : kAxes) {
        const bool takesVoxels = !stack.spacing[axis] && transform.findColumn("d" + axisName(axis));
        const double micrometres = takesVoxels ? 0 : cell("d" + axisName(axis) + "_um", 0);
        if (micrometres != 0 && !stack.spacing[axis]) {
            throw UsageError(
                "the transform is in micrometres, and the voxel size along " + axisName(axis) + " is unknown",
                Remedy::SetVoxelSize);
        }
        map.rows[axis][3] =
            micrometres != 0 ? micrometres : cell("d" + axisName(axis), 0) * stack.placement.steps()[axis];
        for (const Axis column : kAxes) {
            map.rows[axis][column] = cell(axisName(axis) + axisName(column), axis == column ? 1 : 0);
        }
    }
    if (!hasAny) {
        throw UsageError("the table is no transform: it has no column such as dx or dx_um");
    }
    Placement matrix = stack.placement.inverse().after(map.inverse()).after(grid.placement);
    if (!std::ranges::all_of(matrix.rows, [](const auto& terms) {
            return std::isfinite(terms[0] + terms[1] + terms[2] + terms[3]);
        })) {
        throw UsageError("row " + std::to_string(row + 1) + " of the transform flattens the stack");
    }
    return snappedToVoxels(matrix);
}

/// The warp of each frame.
class FrameWarps {
public:
    FrameWarps(const FramedTable& transform, const VolumeInfo& stack, const VolumeInfo& grid,
               const Sampling& sampling)
        : channels_(stack.shape.c) {
        std::map<std::vector<std::size_t>, std::size_t> known;
        for (std::int64_t t = 0; t < stack.shape.t; ++t) {
            bool hasAny = false;
            for (std::int64_t c = 0; c < channels_; ++c) {
                const std::vector<std::size_t> rows = transform.rowsOf({t, c}, stack.shape);
                if (rows.size() > 1) {
                    throw UsageError("the transform has several rows for time point " + std::to_string(t) +
                                     " of channel " + std::to_string(c));
                }
                hasAny = hasAny || !rows.empty();
                const auto [entry, isNew] = known.emplace(rows, warps_.size());
                if (isNew) {
                    const Placement matrix =
                        rows.empty() ? snappedToVoxels(stack.placement.inverse().after(grid.placement))
                                     : matrixOfRow(transform, rows.front(), stack, grid);
                    warps_.emplace_back(stack.shape.space, grid.shape.space, CoordinateMap{matrix}, sampling);
                    regions_.push_back(
                        recordedAfterWarp(stack, matrix, sampling).simplified(Box3::of(grid.shape.space)));
                }
                byFrame_.push_back(entry->second);
            }
            if (!hasAny) {
                throw UsageError("the transform has no row for time point " + std::to_string(t));
            }
        }
    }

    const std::vector<Warp>& all() const { return warps_; }
    const Warp& of(Frame frame) const { return warps_[byFrame_[frame.t * channels_ + frame.c]]; }

    Recorded recorded() const {
        if (std::ranges::count(regions_, regions_.front()) == std::ssize(regions_)) {
            return regions_.front();
        }
        Recorded joined;
        for (std::int64_t number = 0; number < std::ssize(byFrame_); ++number) {
            const Frame frame{number / channels_, number % channels_};
            const Recorded only{{{.t = Range{frame.t, frame.t + 1}, .c = Range{frame.c, frame.c + 1}}}};
            std::ranges::move(only.sharedWith(regions_[byFrame_[number]]).parts,
                              std::back_inserter(joined.parts));
        }
        return joined;
    }

private:
    std::int64_t channels_;
    std::vector<Warp> warps_;
    std::vector<Recorded> regions_;
    std::vector<std::size_t> byFrame_;
};

}  // namespace

Parameter fieldParameter() {
    return {.name = "field",
            .label = "Keep field",
            .help =
                "What the result shows: the field of the first time point, the part that is common to "
                "all, or all that any has seen.",
            .kind = ParameterKind::Choice,
            .defaultValue = "first",
            .choices = {"first", "common", "all"}};
}

VolumeInfo gridOfField(const Arguments& arguments, const FramedTable& transform) {
    enum class Kept { First, Common, All };
    const auto kept = arguments.choice<Kept>("field");
    VolumeInfo grid = arguments.input();
    const Index3 size = grid.shape.space;
    Box3 field = Box3::of(size);
    for (std::size_t row = 0; kept != Kept::First && row < transform.table().rowCount(); ++row) {
        const Placement toResult = matrixOfRow(transform, row, grid, grid).inverse();
        const Vector3 shift = toResult.apply({});
        Box3 covered;
        for (const Axis axis : kAxes) {
            if (snappedToVoxels(toResult).rows[axis] != snappedToVoxels(translation(shift)).rows[axis] ||
                std::abs(shift[axis]) > kLongestAxis) {
                throw UsageError("field= needs a transform that only shifts, and not impossibly far");
            }
            covered[axis] = {std::llround(std::ceil(shift[axis])),
                             size[axis] + std::llround(std::floor(shift[axis]))};
        }
        field = kept == Kept::Common ? intersection(field, covered) : hull(field, covered);
    }
    if (field.empty()) {
        throw UsageError(
            "the specimen moves so far that no field is common to all time points; choose field=all");
    }
    grid.shape.space = field.size();
    grid.placement = grid.placement.after(translation(toVector(field.begin())));
    return grid;
}

TiledTask movedTask(const Arguments& arguments, const FramedTable& transform, const VolumeInfo& grid) {
    const VolumeInfo& input = arguments.input();
    const auto warps = std::make_shared<const FrameWarps>(transform, input, grid, samplingOf(arguments));
    TiledTask task = warpTask(arguments, grid.shape.space, warps->all().front());
    placeOnGrid(task.result, grid);
    task.readings = readingsOf({alongside(arguments, 0)});
    task.result.recorded = warps->recorded();
    task.inputBox = [warps](std::size_t, const Box3& box) {
        Box3 read = warps->all().front().inputBox(box);
        for (const Warp& warp : warps->all()) {
            read = hull(read, warp.inputBox(box));
        }
        return read;
    };
    task.scratch = [warps, dtype = input.dtype](const Box3& box) {
        Scratch most;
        for (const Warp& warp : warps->all()) {
            most = std::max(most, warp.scratch(box, dtype));
        }
        return most;
    };
    task.run = [warps](Context& context, const Tile& tile) {
        return warps->of(tile.frame).run(context, tile.inputs[0], tile.box, tile.output());
    };
    return task;
}

TiledTask ofOtherFrame(TiledTask task, const std::function<Frame(Frame)>& other) {
    task.overlay.clear();
    task.result.recorded = {};
    task.readings = [other](Frame frame) { return std::vector<Reading>{{0, other(frame)}}; };
    task.run = [other, run = task.run](Context& context, const Tile& tile) {
        Tile moved = tile;
        moved.frame = other(tile.frame);
        return run(context, moved);
    };
    return task;
}

}  // namespace voxkiln
