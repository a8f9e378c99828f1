#include "core/ops/transform/warp_task.h"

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
            .advanced = true};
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

Sampling samplingOf(const Arguments& arguments) {
    return {arguments.choice<Interpolation>("interpolation"), borderOf(arguments)};
}

Index3 resultSizeOf(const Arguments& arguments) {
    return arguments.has("shape") ? arguments.sizes("shape") : arguments.input().shape.space;
}

Placement translation(const Vector3& offset) {
    return Placement::scaling({1, 1, 1}, offset);
}

Vector3 toVector(const Index3& index) {
    return {static_cast<double>(index[kZ]), static_cast<double>(index[kY]), static_cast<double>(index[kX])};
}

Vector3 middleOf(const Index3& size) {
    const Vector3 length = toVector(size);
    return {(length[kZ] - 1) / 2, (length[kY] - 1) / 2, (length[kX] - 1) / 2};
}

Task warpTask(const Arguments& arguments, const Index3& size, const Warp& warp) {
    const DType input = arguments.input().dtype;
    Task task = taskOnSameGrid(arguments, warp.sampling().copiesVoxels() ? input : interpolatedType(input));
    task.result.shape.space = size;
    if (!warp.sampling().copiesVoxels()) {
        task.narrows = true;
        task.result.content = Content::Intensity;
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

Task warpTask(const Arguments& arguments, const Index3& size, const Placement& matrix,
              const Sampling& sampling) {
    return warpTask(arguments, size, Warp(arguments.input().shape.space, size, {matrix}, sampling));
}

Task boxTask(const Arguments& arguments, const Box3& box, const Border& border) {
    const Placement matrix = translation(toVector(box.begin()));
    Task task = warpTask(arguments, box.size(), matrix, {Interpolation::Nearest, border});
    task.result.placement = task.result.placement.after(matrix);
    return task;
}

}  // namespace voxkiln
