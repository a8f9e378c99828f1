#include "core/ops/transform/crop.h"

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

Task prepareCrop(const Arguments& arguments) {
    return boxTask(arguments, parseBox(arguments.text("box"), arguments.input().shape.space),
                   kCopyVoxels.border);
}

}  // namespace

DeviceArray crop(Context& context, const DeviceArray& input, const Box3& box, const Output& output) {
    if (!input.box().contains(box)) {
        throw UsageError("the box " + formatBox(box) + " passes the edge of its array");
    }
    return Warp(input.size, box.size(), {translation(toVector(box.begin()))}, kCopyVoxels)
        .run(context, input, output);
}

Operation cropOperation() {
    return {
        .name = "crop",
        .label = "Crop",
        .family = "Transform",
        .help = "Keeps one box of the stack. For later steps, its faces are the edge of the stack.",
        .footprint = Footprint::Mapped,
        .parameters = {{.name = "box",
                        .label = "Box",
                        .help = "z0:z1,y0:y1,x0:x1 in voxels, each up to but without its end. A bound that "
                                "is left out is the edge.",
                        .kind = ParameterKind::Text,
                        .defaultValue = ":,:,:"}},
        .prepare = prepareCrop,
        .knownAnswer = {"box=2:7,3:,40:200", known::ramp,
                        [](double z, double y, double x) { return known::ramp(z + 2, y + 3, x + 40); }},
        .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
