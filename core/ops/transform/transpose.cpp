#include "core/ops/transform/transpose.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

template <class Values>
Values inAxisOrder(const Values& values, const std::array<Axis, 3>& order) {
    return {values[order[kZ]], values[order[kY]], values[order[kX]]};
}

Placement transposeMatrix(const std::array<Axis, 3>& order) {
    Placement matrix = Placement::scaling({0, 0, 0});
    for (const Axis axis : kAxes) {
        matrix.rows[order[axis]][axis] = 1;
    }
    return matrix;
}

Task prepareTranspose(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    std::array<Axis, 3> order{};
    for (const Axis axis : kAxes) {
        order.at(arguments.text("order").find(axisName(axis))) = axis;
    }
    const Index3 size = inAxisOrder(input.shape.space, order);
    TiledTask task = warpTask(arguments, size, transposeMatrix(order), kCopyVoxels);
    task.result.spacing = inAxisOrder(input.spacing, order);
    // The specimen turns about its middle, and takes its voxel sizes along.
    task.result.placement = Placement::scaling(inAxisOrder(input.placement.steps(), order),
                                               input.placement.apply(middleOf(input.shape.space)))
                                .after(translation(middleOf(size)).inverse());
    return task;
}

}  // namespace

DeviceArray transpose(Context& context, const DeviceArray& input, const std::array<Axis, 3>& order,
                      const Output& output) {
    if (!std::ranges::is_permutation(order, kAxes)) {
        throw UsageError("the order must name each axis once");
    }
    return Warp(input.size, inAxisOrder(input.size, order), {transposeMatrix(order)}, kCopyVoxels)
        .run(context, input, output);
}

Operation transposeOperation() {
    return {
        .name = "transpose",
        .label = "Swap axes",
        .family = "Transform",
        .help = "Puts the axes in another order, as when a stack is resliced. Voxel sizes follow their axes.",
        .footprint = Footprint::Mapped,
        .parameters = {{.name = "order",
                        .label = "Order",
                        .help = "The axes of the input that become z, y and x.",
                        .kind = ParameterKind::Choice,
                        .defaultValue = "zxy",
                        .choices = {"zyx", "zxy", "yzx", "yxz", "xzy", "xyz"}}},
        .prepare = prepareTranspose,
        .knownAnswer = {"order=yxz", known::ramp,
                        [](double z, double y, double x) { return known::ramp(x, z, y); }},
        .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
