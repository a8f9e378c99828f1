#include "core/ops/transform/warp_task.h"

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/engine/both_parts.h"
#include "core/ops/engine/keys.h"

namespace voxkiln {

Parameter interpolationParameter() {
    return {.name = "interpolation",
            .label = "Interpolation",
            .help = "Nearest keeps the voxel type and values, as masks and labels need.",
            .kind = ParameterKind::Choice,
            .defaultValue = "linear",
            .choices = {"nearest", "linear", "cubic"}};
}

Parameter resultShapeParameter() {
    return {.name = "shape",
            .label = "Result size",
            .help = "The size of the result; that of the input if not given.",
            .kind = ParameterKind::Sizes,
            .limits = {1, kLongestAxis},
            .slider = {1, 2048},
            .advanced = true,
            .isCentred = false};
}

Parameter axesParameter(const std::string& defaultValue, const std::string& help) {
    return {.name = "axes",
            .label = "Axes",
            .help = help,
            .kind = ParameterKind::Choice,
            .defaultValue = defaultValue,
            .choices = {"x", "y", "z", "yx", "zx", "zy", "zyx"}};
}

bool namesAxis(const std::string& axes, Axis axis) {
    return axes.find(axisName(axis)) != std::string::npos;
}

std::vector<Parameter> withOutside(std::vector<Parameter> own) {
    return withBorder(std::move(own), "constant");
}

std::vector<Parameter> withSampling(std::vector<Parameter> own) {
    own.push_back(interpolationParameter());
    return withOutside(std::move(own));
}

Interpolation interpolationOf(const Arguments& arguments) {
    const auto wanted = arguments.choice<Interpolation>("interpolation");
    if (!isDiscrete(arguments.content())) {
        return wanted;
    }
    if (wanted != Interpolation::Nearest && arguments.isTyped("interpolation")) {
        arguments.tell("masks and labels take the nearest voxel, whatever interpolation= says.");
    }
    return Interpolation::Nearest;
}

Sampling samplingOf(const Arguments& arguments) {
    return {interpolationOf(arguments), borderOf(arguments)};
}

Index3 resultSizeOf(const Arguments& arguments) {
    return arguments.has("shape") ? arguments.sizes("shape") : arguments.input().shape.space;
}

Placement translation(const Vector3& offset) {
    return Placement::scaling({1, 1, 1}, offset);
}

Placement snappedToVoxels(Placement matrix) {
    for (auto& row : matrix.rows) {
        for (double& term : row) {
            term = std::abs(term - std::round(term)) < 1e-7 ? std::round(term) : term;
        }
    }
    return matrix;
}

Vector3 middleOf(const Index3& size) {
    const Vector3 length = toVector(size);
    return {(length[kZ] - 1) / 2, (length[kY] - 1) / 2, (length[kX] - 1) / 2};
}

void requireComparableVoxels(const VolumeInfo& one, const VolumeInfo& other) {
    for (const Axis axis : kAxes) {
        if (one.shape.space[axis] > 1 && other.shape.space[axis] > 1 &&
            one.spacing[axis].has_value() != other.spacing[axis].has_value()) {
            throw UsageError(
                "the voxel size along " + axisName(axis) + " is known for only one of the two stacks",
                Remedy::SetVoxelSize);
        }
    }
}

void placeOnGrid(VolumeInfo& info, const VolumeInfo& grid) {
    info.spacing = grid.spacing;
    info.placement = grid.placement;
    info.world = grid.world;
    info.isPlacedWithoutUnit = grid.isPlacedWithoutUnit;
}

Recorded recordedAfterWarp(const VolumeInfo& input, const Placement& matrix, const Sampling& sampling) {
    // A position halfway to the next voxel may round either way.
    constexpr double kTie = 1e-4;
    Vector3 reach{kTie, kTie, kTie};
    for (const Axis axis : kAxes) {
        const bool isOnGrid =
            std::ranges::all_of(matrix.rows[axis], [](double term) { return term == std::round(term); });
        reach[axis] = isOnGrid || sampling.copiesVoxels() ? kTie : 0.5;
    }
    Recorded recorded =
        input.recorded.shrunk({2 * reach[kZ] - 2 * kTie, 2 * reach[kY] - 2 * kTie, 2 * reach[kX] - 2 * kTie});
    // The other border rules continue the stack with its own voxels.
    if (sampling.border.mode == BorderMode::Constant) {
        recorded = recorded.sharedWith(Recorded{}.within(Box3::of(input.shape.space)).shrunk(reach));
    }
    return recorded.seenThrough(matrix);
}

TiledTask warpTask(const Arguments& arguments, const Index3& size, const Warp& warp) {
    const DType input = arguments.input().dtype;
    TiledTask task =
        taskOnSameGrid(arguments, warp.sampling().copiesVoxels() ? input : interpolatedType(input));
    task.result.shape.space = size;
    task.result.recorded = {};
    if (!warp.sampling().copiesVoxels()) {
        task.computesIntensities();
    } else if (input != DType::Complex64) {
        keyOfCval(warp.sampling().border.cval, input);
    }
    task.inputBox = [warp](std::size_t, const Box3& box) { return warp.inputBox(box); };
    task.scratch = [warp, input](const Box3& box) { return warp.scratch(box, input); };
    task.run = [warp](Context& context, const Tile& tile) {
        return warp.run(context, tile.inputs[0], tile.box, tile.output());
    };
    return task;
}

TiledTask warpTask(const Arguments& arguments, const Index3& size, const Placement& matrix,
                   const Sampling& sampling) {
    TiledTask task = warpTask(arguments, size, Warp(arguments.input().shape.space, size, {matrix}, sampling));
    task.result.recorded = recordedAfterWarp(arguments.input(), matrix, sampling).simplified(Box3::of(size));
    return task;
}

TiledTask boxTask(const Arguments& arguments, const Box3& box, const Border& border) {
    const Placement matrix = translation(toVector(box.begin()));
    TiledTask task = warpTask(arguments, box.size(), matrix, {Interpolation::Nearest, border});
    task.result.placement = task.result.placement.after(matrix);
    return task;
}

}  // namespace voxkiln
