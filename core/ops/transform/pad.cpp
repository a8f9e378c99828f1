#include "core/ops/transform/pad.h"

#include <bit>
#include <cmath>

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/engine/grids.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

Box3 centredBox(const Index3& from, const Index3& to) {
    return Box3::at({from[kZ] / 2 - to[kZ] / 2, from[kY] / 2 - to[kY] / 2, from[kX] / 2 - to[kX] / 2}, to);
}

DeviceArray paddedBox(Context& context, const DeviceArray& input, const Box3& box, const Border& border,
                      const Output& output) {
    return Warp(input.size, box.size(), {translation(toVector(box.begin()))},
                {Interpolation::Nearest, border})
        .run(context, input, output);
}

void checkPadWidth(const Value& value) {
    for (const AxisValue& width : std::get<AxisValues>(value).values) {
        if (!width.inMicrometres && width.number != std::floor(width.number)) {
            throw UsageError("a width in voxels must be a whole number");
        }
    }
}

Task preparePad(const Arguments& arguments) {
    const auto voxels = [&](const std::string& name) {
        const Vector3 width = arguments.lengths(name);
        return rounded(width);
    };
    const Box3 box = Box3::of(arguments.input().shape.space)
                         .grown(voxels("width"), voxels(arguments.has("after") ? "after" : "width"));
    return boxTask(arguments, box, borderOf(arguments));
}

Task preparePadToShape(const Arguments& arguments) {
    Index3 size = resultSizeOf(arguments);
    for (const Axis axis : kAxes) {
        if (!arguments.has("shape") && namesAxis(arguments.text("axes"), axis)) {
            size[axis] = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(size[axis])));
        }
    }
    return boxTask(arguments, centredBox(arguments.input().shape.space, size), borderOf(arguments));
}

}  // namespace

DeviceArray pad(Context& context, const DeviceArray& input, const Index3& before, const Index3& after,
                const Border& border, const Output& output) {
    return paddedBox(context, input, input.box().grown(before, after), border, output);
}

DeviceArray padToShape(Context& context, const DeviceArray& input, const Index3& size, const Border& border,
                       const Output& output) {
    return paddedBox(context, input, centredBox(input.size, size), border, output);
}

Operation padOperation() {
    return {
        .name = "pad",
        .label = "Pad",
        .family = "Transform",
        .help = "Adds voxels around the stack, filled by the border rule.",
        .footprint = Footprint::Mapped,
        .parameters = withOutside(
            {{.name = "width",
              .label = "Width",
              .help =
                  "What is added at each end. A size in micrometres becomes the nearest number of voxels.",
              .kind = ParameterKind::Lengths,
              .defaultValue = "8",
              .limits = {0, 1e8},
              .slider = {0, 64},
              .check = checkPadWidth},
             {.name = "after",
              .label = "Width at the end",
              .help = "What is added after the last voxel, if that differs.",
              .kind = ParameterKind::Lengths,
              .limits = {0, 1e8},
              .slider = {0, 64},
              .advanced = true,
              .check = checkPadWidth}}),
        .prepare = preparePad,
        .knownAnswer = {"width=1,2,3 mode=nearest", known::ramp,
                        [](double z, double y, double x) { return known::ramp(z - 1, y - 2, x - 3); }},
        .alsoTakes = {DType::Complex64}};
}

Operation padToShapeOperation() {
    Parameter shape = resultShapeParameter();
    shape.help = "The size of the result; the next power of two if not given.";
    shape.advanced = false;
    Parameter axes = axesParameter("zyx", "The axes that grow to a power of two.");
    axes.onlyWith = "shape=";
    return {.name = "pad_to_shape",
            .label = "Pad to size",
            .family = "Transform",
            .help = "Pads or crops about the centre to a given size, or pads to powers of two.",
            .footprint = Footprint::Mapped,
            .parameters = withOutside({shape, axes}),
            .prepare = preparePadToShape,
            .knownAnswer = {"shape=13,16,300 mode=nearest", known::ramp,
                            [](double z, double y, double x) { return known::ramp(z - 1, y + 2, x - 5); }},
            .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
