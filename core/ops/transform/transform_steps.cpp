#include "core/ops/transform/transform_steps.h"

#include "core/ops/transform/frame_warps.h"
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

Task prepareApplyTransform(const Arguments& arguments) {
    const FramedTable& transform = *arguments.knownTable("transform");
    if (!arguments.has("like")) {
        return movedTask(arguments, transform, gridOfField(arguments, transform));
    }
    if (arguments.input(1).world != arguments.input().world) {
        arguments.tell(
            "like= leaves the two stacks' positions aside, as register does. For the field that drift has "
            "kept, give field= in its place.");
    }
    return movedTask(arguments, transform, arguments.input(1));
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
    Parameter field = fieldParameter();
    field.advanced = true;
    field.onlyWith = "like=";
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
                                     .takes = ResultKind::Transform},
                                    {.name = "like",
                                     .label = "Onto",
                                     .help = "The stack whose voxels the result is to have, if not the "
                                             "input's own: the one that register was given.",
                                     .kind = ParameterKind::Input,
                                     .advanced = true},
                                    field}),
        .prepare = prepareApplyTransform,
        .knownAnswer = {"transform=step1 mode=nearest",
                        known::ramp,
                        [](double z, double y, double x) { return known::ramp(z - 1, y + 2.5, x - 0.25); },
                        0.01,
                        {"make_transform shift=1,-2.5,0.25"}},
        .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
