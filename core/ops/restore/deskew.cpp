#include "core/ops/restore/deskew.h"

#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

double sineOfDegrees(double degrees) {
    return std::sin(degrees * std::numbers::pi / 180);
}

/// From the input's indices to the result's, with the least of those at 0.
Placement unskewing(const Deskew& geometry, const Index3& inputSize) {
    const Axis axis = geometry.axis;
    const double sign = geometry.reversed ? -1 : 1;
    const double sine = sineOfDegrees(geometry.degrees);
    const double cosine = sineOfDegrees(90 - geometry.degrees);
    const double pixelsPerStep = sign * geometry.spacing[kZ] / geometry.spacing[axis];
    Placement map;
    if (geometry.toCoverslip) {
        // Turned so that the stage moves along `axis`. The rows of a plane then climb at the sheet's angle.
        map.rows[kZ][kZ] = 0;
        map.rows[kZ][axis] = -sign * sine;
        map.rows[axis][kZ] = pixelsPerStep;
        map.rows[axis][axis] = cosine;
    } else {
        map.rows[axis][kZ] = pixelsPerStep * cosine;
    }
    for (auto& row : map.rows) {
        for (const Axis along : kAxes) {
            row[3] -= std::min(row[along], 0.0) * static_cast<double>(inputSize[along] - 1);
        }
    }
    return map;
}

Task prepareDeskew(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    Deskew geometry{.degrees = arguments.number("angle"),
                    .axis = arguments.text("axis") == "x" ? kX : kY,
                    .reversed = arguments.flag("reverse"),
                    .toCoverslip = arguments.flag("coverslip")};
    Spacing spacing = input.spacing;
    if (arguments.has("step")) {
        spacing[kZ] = arguments.number("step");
    }
    if (input.shape.space[kZ] == 1 && !geometry.toCoverslip) {
        return warpTask(arguments, input.shape.space, {}, samplingOf(arguments));
    }
    if (!spacing[geometry.axis]) {
        throw UsageError("the voxel size along " + axisName(geometry.axis) + " is unknown",
                         Remedy::SetVoxelSize);
    }
    if (!spacing[kZ]) {
        throw UsageError("the stage's step is unknown", Remedy::SetVoxelSize, "give step=");
    }
    for (const Axis axis : kAxes) {
        geometry.spacing[axis] = spacing[axis].value_or(spacing[geometry.axis].value_or(1));
    }
    const Index3 size = geometry.resultSize(input.shape.space);
    TiledTask task = warpTask(arguments, size, geometry.matrix(input.shape.space), samplingOf(arguments));
    task.result.spacing[kZ] = geometry.resultSpacing()[kZ];
    // It is the specimen that changes its shape; its middle stays where it was.
    task.result.placement = translation(input.placement.apply(middleOf(input.shape.space)))
                                .after(Placement::scaling(geometry.resultSpacing()))
                                .after(translation(middleOf(size)).inverse());
    return task;
}

}  // namespace

Vector3 Deskew::resultSpacing() const {
    return {toCoverslip ? spacing[axis] : spacing[kZ] * sineOfDegrees(degrees), spacing[kY], spacing[kX]};
}

Index3 Deskew::resultSize(const Index3& inputSize) const {
    const Placement map = unskewing(*this, inputSize);
    Index3 size{};
    for (const Axis row : kAxes) {
        double extent = 0;
        for (const Axis along : kAxes) {
            extent += std::abs(map.rows[row][along]) * static_cast<double>(inputSize[along] - 1);
        }
        if (!(extent < kLongestAxis)) {
            throw UsageError("the deskewed stack would be too long along " + axisName(row) +
                             "; check the voxel size and the step");
        }
        size[row] = std::llround(std::ceil(extent - 1e-6)) + 1;
    }
    return size;
}

Placement Deskew::matrix(const Index3& inputSize) const {
    return unskewing(*this, inputSize).inverse();
}

DeviceArray deskew(Context& context, const DeviceArray& input, const Deskew& geometry,
                   const Sampling& sampling, const Output& output) {
    return Warp(input.size, geometry.resultSize(input.size), {geometry.matrix(input.size)}, sampling)
        .run(context, input, output);
}

Operation deskewOperation() {
    return {.name = "deskew",
            .label = "Deskew",
            .family = "Restore",
            .help = "Undoes the shear of a light-sheet stack that was recorded by moving the stage.",
            .footprint = Footprint::Mapped,
            .parameters = withSampling(
                {{.name = "angle",
                  .label = "Angle (°)",
                  .help = "Between the light sheet and the stage's path, in degrees.",
                  .required = true,
                  .limits = {1, 90},
                  .slider = {30, 60}},
                 {.name = "step",
                  .label = "Stage step (um)",
                  .help = "How far the stage moves between planes, in micrometres; the z step if not given.",
                  .limits = {1e-6, 1e6},
                  .slider = {0.1, 2}},
                 {.name = "axis",
                  .label = "Skew axis",
                  .help = "The axis along which the specimen drifts from plane to plane.",
                  .kind = ParameterKind::Choice,
                  .defaultValue = "y",
                  .choices = {"y", "x"}},
                 {.name = "reverse",
                  .label = "Reverse",
                  .help = "For a stage that moved the other way. Set it if the shear gets worse.",
                  .kind = ParameterKind::Flag,
                  .defaultValue = "false"},
                 {.name = "coverslip",
                  .label = "Rotate to coverslip",
                  .help = "Also turns the stack so that its planes are parallel to the coverslip.",
                  .kind = ParameterKind::Flag,
                  .defaultValue = "false"}}),
            .prepare = prepareDeskew,
            .knownAnswer = {
                .settings = "angle=60 mode=nearest",
                .input = known::ramp,
                .result = [](double z, double y, double x) { return known::ramp(z, y - 0.75 * z, x); },
                .tolerance = 0.02,
                .spacing = {0.3, 0.2, 0.2}}};
}

}  // namespace voxkiln
