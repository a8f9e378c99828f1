#include "core/ops/transform/transform_steps.h"

#include "core/base/error.h"
#include "core/ops/transform/rotate.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

Task prepareMakeTransform(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    const Vector3 steps = input.placement.steps();
    const Vector3 middle = middleOf(input.shape.space);
    const Rotation turn{.degrees = arguments.number("angle"), .axis = {1, 0, 0}, .spacing = steps};
    const Placement scaling = translation(middle)
                                  .after(Placement::scaling(arguments.factors("scale")))
                                  .after(translation(middle).inverse());
    const Placement inVoxels = translation(arguments.lengths("shift"))
                                   .after(turn.matrix(input.shape.space).inverse())
                                   .after(scaling);
    const Placement map = input.placement.after(inVoxels).after(input.placement.inverse());
    Table table{{}, {{}}};
    for (const Axis axis : kAxes) {
        table.columns.push_back("d" + axisName(axis) + (input.spacing[axis] ? "_um" : ""));
        table.rows[0].emplace_back(map.rows[axis][3] / (input.spacing[axis] ? 1 : steps[axis]));
    }
    for (const Axis row : kAxes) {
        for (const Axis column : kAxes) {
            table.columns.push_back(axisName(row) + axisName(column));
            table.rows[0].emplace_back(map.rows[row][column] + 0.0);  // not -0
        }
    }
    return {{input}, Tabulated{table}};
}

/// From the indices of the result to those of the input.
Placement matrixOfRow(const FramedTable& transform, std::size_t row, const VolumeInfo& stack) {
    Placement map;
    bool hasAny = false;
    const auto cell = [&](const std::string& name, double neutral) {
        const std::optional<std::size_t> column = transform.findColumn(name);
        hasAny = hasAny || column;
        return column ? transform.finiteAt(row, *column) : neutral;
    };
    for (const Axis axis : kAxes) {
        const double micrometres = cell("d" + axisName(axis) + "_um", 0);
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
    Placement matrix = stack.placement.inverse().after(map.inverse()).after(stack.placement);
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
    FrameWarps(const FramedTable& transform, const VolumeInfo& stack, const Sampling& sampling)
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
                        rows.empty() ? Placement{} : matrixOfRow(transform, rows.front(), stack);
                    warps_.emplace_back(stack.shape.space, stack.shape.space, CoordinateMap{matrix},
                                        sampling);
                    regions_.push_back(
                        recordedAfterWarp(stack, matrix, sampling).simplified(Box3::of(stack.shape.space)));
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

Task prepareApplyTransform(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    const auto warps =
        std::make_shared<const FrameWarps>(*arguments.knownTable("transform"), input, samplingOf(arguments));
    TiledTask task = warpTask(arguments, input.shape.space, warps->all().front());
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

}  // namespace

Operation makeTransformOperation() {
    return {.name = "make_transform",
            .label = "Make a transform",
            .family = "Transform",
            .help =
                "Describes a movement, to be saved or applied to stacks of any voxel size. It scales, then "
                "turns, then shifts.",
            .result = ResultKind::Transform,
            .parameters = {{.name = "shift",
                            .label = "Shift",
                            .help = "How far the specimen moves towards higher indices.",
                            .kind = ParameterKind::Lengths,
                            .defaultValue = "0",
                            .limits = {-1e9, 1e9},
                            .slider = {-20, 20}},
                           {.name = "angle",
                            .label = "Angle",
                            .help = "A turn about z through the middle, in degrees, as rotate makes it.",
                            .defaultValue = "0",
                            .limits = {-1e6, 1e6},
                            .slider = {-180, 180}},
                           {.name = "scale",
                            .label = "Scale",
                            .help = "How much the specimen grows about the middle.",
                            .kind = ParameterKind::Factors,
                            .defaultValue = "1",
                            .limits = {0.001, 1000},
                            .slider = {0.9, 1.1}}},
            .prepare = prepareMakeTransform,
            .knownAnswer = {.settings = "shift=1,2,3",
                            .input = known::ramp,
                            .result =
                                [](double, double, double column) {
                                    return std::array<double, 14>{
                                        std::nan(""), std::nan(""), 2, 1, 1.5, 1, 0, 0, 0, 1, 0, 0, 0, 1}
                                        .at(static_cast<std::size_t>(column));
                                },
                            .tolerance = 1e-9,
                            .spacing = {2, 0.5, 0.5}},
            .alsoTakes = {kSpecialDTypes.begin(), kSpecialDTypes.end()}};
}

Operation applyTransformOperation() {
    return {
        .name = "apply_transform",
        .label = "Apply a transform",
        .family = "Transform",
        .help = "Moves the specimen as a transform says, which may differ for each channel and time point.",
        .footprint = Footprint::Mapped,
        .parameters = withSampling({{.name = "transform",
                                     .label = "Transform",
                                     .help = "An earlier step's id, or a .csv file.",
                                     .kind = ParameterKind::Input,
                                     .required = true,
                                     .takes = ResultKind::Transform}}),
        .prepare = prepareApplyTransform,
        .knownAnswer = {"transform=step1 mode=nearest",
                        known::ramp,
                        [](double z, double y, double x) { return known::ramp(z - 1, y + 2.5, x - 0.25); },
                        0.01,
                        {"make_transform shift=1,-2.5,0.25"}},
        .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
