#include "core/ops/transform/project.h"

#include "core/ops/declare.h"
#include "core/ops/engine/grids.h"
#include "core/ops/frames/time_projection.h"

namespace voxkiln {
namespace {

/// A projection is the one window that covers the whole axis.
SeparableFilter filterFor(Projection method, Axis axis, std::int64_t length) {
    constexpr std::array kFolds{Fold::Maximum, Fold::Minimum, Fold::Mean, Fold::Sum};
    SeparableFilter filter{.fold = kFolds[static_cast<std::size_t>(method)]};
    filter.window[axis] = length;
    return filter;
}

Task prepareProject(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    const auto method = arguments.choice<Projection>("method");
    if (arguments.text("axis") == "t") {
        return timeProjectionTask(arguments, filterFor(method, kZ, 1).fold);
    }
    const auto axis = arguments.choice<Axis>("axis");
    const std::int64_t length = input.shape.space[axis];
    const SeparableFilter filter = filterFor(method, axis, length);

    TiledTask task = taskOnSameGrid(arguments, filter.resultType(input.dtype));
    if (!filter.copiesVoxels()) {
        task.computesIntensities();
    }
    task.result.recorded = input.recorded.projected(axis, Box3::of(input.shape.space));
    task.result.shape.space[axis] = 1;
    // The result is one voxel as thick as the stack.
    Vector3 step{1, 1, 1};
    step[axis] = static_cast<double>(length);
    rescaleGrid(task.result, step);
    task.inputBox = [axis, length](std::size_t, Box3 box) {
        box[axis] = {0, length};
        return box;
    };
    task.run = [axis, method, inputBox = task.inputBox](Context& context, const Tile& tile) {
        Output output = tile.output();
        output.region = inputBox(0, tile.box).relativeTo(tile.inputs[0].box);
        return project(context, tile.input(), axis, method, output);
    };
    return task;
}

}  // namespace

DeviceArray project(Context& context, const DeviceArray& input, Axis axis, Projection method,
                    const Output& output) {
    Box3 centre = output.region.value_or(input.box());
    const std::int64_t length = centre[axis].size();
    centre[axis].begin += length / 2;
    centre[axis].end = centre[axis].begin + 1;
    return applySeparable(context, input, filterFor(method, axis, length),
                          {centre, output.dtype, output.clipFlag});
}

Operation projectOperation() {
    return {.name = "project",
            .label = "Projection",
            .family = "Transform",
            .help = "Collapses one axis into a single plane, by default to its brightest voxels.",
            .footprint = Footprint::Mapped,
            .parameters = {{.name = "method",
                            .label = "Method",
                            .help = "How the voxels along the axis are combined.",
                            .kind = ParameterKind::Choice,
                            .defaultValue = "max",
                            .choices = {"max", "min", "mean", "sum"}},
                           {.name = "axis",
                            .label = "Axis",
                            .help = "The axis to collapse; t is time.",
                            .kind = ParameterKind::Choice,
                            .defaultValue = "z",
                            .choices = {"z", "y", "x", "t"}}},
            .prepare = prepareProject,
            .knownAnswer = {"method=max", known::ramp,
                            [](double, double y, double x) { return known::ramp(known::kLast[kZ], y, x); }}};
}

}  // namespace voxkiln
