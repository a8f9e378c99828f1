#include "core/ops/transform/rotate.h"

#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

/// Rodrigues' formula, with each voxel step scaled to its physical length and back.
Placement turnInIndices(const Rotation& rotation, double degrees) {
    const double norm = std::hypot(rotation.axis[kZ], rotation.axis[kY], rotation.axis[kX]);
    if (!(norm > 0)) {
        throw UsageError("the direction of the axis must not be 0,0,0");
    }
    const Vector3 a{rotation.axis[kZ] / norm, rotation.axis[kY] / norm, rotation.axis[kX] / norm};
    const double radians = std::fmod(degrees, 360) * std::numbers::pi / 180;
    // Quarter turns must land on voxels exactly.
    const auto exact = [&](double value) { return std::fmod(degrees, 90) == 0 ? std::round(value) : value; };
    const double sine = exact(std::sin(radians));
    const double versine = 1 - exact(std::cos(radians));
    const std::array<Vector3, 3> cross{{{0, -a[2], a[1]}, {a[2], 0, -a[0]}, {-a[1], a[0], 0}}};
    Placement turn;
    for (const Axis row : kAxes) {
        for (const Axis column : kAxes) {
            const double identity = row == column ? 1 : 0;
            turn.rows[row][column] =
                (identity + sine * cross[row][column] + versine * (a[row] * a[column] - identity)) *
                (rotation.spacing[column] / rotation.spacing[row]);
        }
    }
    return turn;
}

/// Voxels of unknown size count as cubes, unless the turn mixes an axis of known size with one of unknown.
Vector3 spacingForTurn(const Spacing& spacing, const Rotation& rotation) {
    const Placement turn = turnInIndices(rotation, rotation.degrees);
    for (const Axis unknown : kAxes) {
        for (const Axis other : kAxes) {
            if (!spacing[unknown] && spacing[other] &&
                (turn.rows[unknown][other] != 0 || turn.rows[other][unknown] != 0)) {
                throw UsageError(
                    "the voxel size along " + axisName(unknown) + " is unknown, and this turn needs it",
                    Remedy::SetVoxelSize);
            }
        }
    }
    return {spacing[kZ].value_or(1), spacing[kY].value_or(1), spacing[kX].value_or(1)};
}

void checkRotationDirection(const Value& value) {
    const auto& numbers = std::get<std::vector<double>>(value);
    if (numbers.size() != 3 || numbers == std::vector{0.0, 0.0, 0.0}) {
        throw UsageError("expected three numbers for z,y,x that are not all 0");
    }
}

Task prepareRotate(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    Rotation rotation{.degrees = arguments.number("angle"), .axis = {}, .expand = arguments.flag("expand")};
    if (arguments.has("direction")) {
        std::ranges::copy(arguments.numbers("direction"), rotation.axis.begin());
    } else {
        rotation.axis[arguments.choice<Axis>("axis")] = 1;
    }
    if (arguments.has("center")) {
        rotation.centre = arguments.lengths("center");
    }
    rotation.spacing = spacingForTurn(input.spacing, rotation);
    if (input.spacing == Spacing{}) {
        rotation.spacing = input.placement.steps();  // cubes in the source, which a zoom may have stretched
    }
    const Index3 size = rotation.resultSize(input.shape.space);
    TiledTask task = warpTask(arguments, size, rotation.matrix(input.shape.space), samplingOf(arguments));
    task.result.placement = input.placement.after(translation(middleOf(input.shape.space)))
                                .after(translation(middleOf(size)).inverse());
    // Exactly, so that channels that pass through and later steps see the same grid.
    task.result.placement = size == input.shape.space ? input.placement : task.result.placement;
    return task;
}

}  // namespace

Index3 Rotation::resultSize(const Index3& inputSize) const {
    const Placement forwards = turnInIndices(*this, degrees);
    Index3 size = inputSize;
    for (const Axis row : kAxes) {
        double extent = 0;
        for (const Axis column : kAxes) {
            extent += std::abs(forwards.rows[row][column]) * static_cast<double>(inputSize[column]);
        }
        if (expand && !(extent <= kLongestAxis)) {
            throw UsageError("the turned stack would be too long along " + axisName(row));
        }
        size[row] = expand ? std::max<std::int64_t>(std::llround(extent), 1) : size[row];
    }
    return size;
}

Placement Rotation::matrix(const Index3& inputSize) const {
    const Vector3 from = expand ? middleOf(inputSize) : centre.value_or(middleOf(inputSize));
    const Vector3 to = expand ? middleOf(resultSize(inputSize)) : from;
    return translation(from).after(turnInIndices(*this, -degrees).after(translation(to).inverse()));
}

DeviceArray rotate(Context& context, const DeviceArray& input, const Rotation& rotation,
                   const Sampling& sampling, const Output& output) {
    return Warp(input.size, rotation.resultSize(input.size), {rotation.matrix(input.size)}, sampling)
        .run(context, input, output);
}

Operation rotateOperation() {
    return {.name = "rotate",
            .label = "Rotate",
            .family = "Transform",
            .help = "Turns the specimen in physical space, so it keeps its shape where voxels are not cubes.",
            .footprint = Footprint::Mapped,
            .parameters = withSampling(
                {{.name = "angle",
                  .label = "Angle (°)",
                  .help = "In degrees. A positive turn about z takes +y to +x: anticlockwise on the screen.",
                  .defaultValue = "0",
                  .limits = {-1e6, 1e6},
                  .slider = {-180, 180}},
                 {.name = "axis",
                  .label = "Axis",
                  .help = "The axis to turn about.",
                  .kind = ParameterKind::Choice,
                  .defaultValue = "z",
                  .choices = {"z", "y", "x"},
                  .onlyWith = "direction="},
                 {.name = "expand",
                  .label = "Expand",
                  .help = "Makes the result as large as the turned stack, so that no corner is cut off.",
                  .kind = ParameterKind::Flag,
                  .defaultValue = "false"},
                 {.name = "direction",
                  .label = "Oblique axis",
                  .help = "Any other axis, as a direction z,y,x in physical space.",
                  .kind = ParameterKind::Numbers,
                  .limits = {-1e9, 1e9},
                  .advanced = true,
                  .check = checkRotationDirection},
                 {.name = "center",
                  .label = "Centre",
                  .help = "The point that stays, from the first voxel; the middle of the stack if not given.",
                  .kind = ParameterKind::Lengths,
                  .limits = {-1e9, 1e9},
                  .slider = {0, 1024},
                  .advanced = true,
                  .onlyWith = "expand=false"}}),
            .prepare = prepareRotate,
            .knownAnswer = {"angle=30 mode=nearest", known::ramp,
                            [](double z, double y, double x) {
                                const double cosine = std::numbers::sqrt3 / 2;
                                const double down = y - known::kLast[kY] / 2;
                                const double right = x - known::kLast[kX] / 2;
                                return known::ramp(z, known::kLast[kY] / 2 + cosine * down + right / 2,
                                                   known::kLast[kX] / 2 + cosine * right - down / 2);
                            },
                            0.02},
            .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
