#include "core/ops/transform/flip.h"

#include "core/ops/declare.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

Placement flipMatrix(const Index3& size, const std::array<bool, 3>& axes) {
    Placement matrix;
    for (const Axis axis : kAxes) {
        if (axes[axis]) {
            matrix.rows[axis][axis] = -1;
            matrix.rows[axis][3] = static_cast<double>(size[axis] - 1);
        }
    }
    return matrix;
}

Task prepareFlip(const Arguments& arguments) {
    const Index3& size = arguments.input().shape.space;
    const std::string& axes = arguments.text("axes");
    return warpTask(arguments, size,
                    flipMatrix(size, {namesAxis(axes, kZ), namesAxis(axes, kY), namesAxis(axes, kX)}),
                    kCopyVoxels);
}

}  // namespace

DeviceArray flip(Context& context, const DeviceArray& input, const std::array<bool, 3>& axes,
                 const Output& output) {
    return Warp(input.size, input.size, {flipMatrix(input.size, axes)}, kCopyVoxels)
        .run(context, input, output);
}

Operation flipOperation() {
    return {.name = "flip",
            .label = "Flip",
            .family = "Transform",
            .help = "Mirrors the specimen.",
            .footprint = Footprint::Mapped,
            .parameters = {axesParameter("x", "The axes to reverse.")},
            .prepare = prepareFlip,
            .knownAnswer = {"axes=zx", known::ramp,
                            [](double z, double y, double x) {
                                return known::ramp(known::kLast[kZ] - z, y, known::kLast[kX] - x);
                            }},
            .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
