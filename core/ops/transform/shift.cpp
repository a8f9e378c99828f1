#include "core/ops/transform/shift.h"

#include "core/ops/declare.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

Placement shiftMatrix(const Vector3& offset) {
    return translation({-offset[kZ], -offset[kY], -offset[kX]});
}

Task prepareShift(const Arguments& arguments) {
    return warpTask(arguments, arguments.input().shape.space, shiftMatrix(arguments.lengths("offset")),
                    samplingOf(arguments));
}

}  // namespace

DeviceArray shift(Context& context, const DeviceArray& input, const Vector3& offset, const Sampling& sampling,
                  const Output& output) {
    return Warp(input.size, input.size, {shiftMatrix(offset)}, sampling).run(context, input, output);
}

Operation shiftOperation() {
    return {
        .name = "shift",
        .label = "Shift",
        .family = "Transform",
        .help =
            "Moves the specimen, by fractions of a voxel too. Per channel, it corrects a chromatic shift.",
        .footprint = Footprint::Mapped,
        .parameters = withSampling({{.name = "offset",
                                     .label = "Offset",
                                     .help = "How far it moves towards higher indices.",
                                     .kind = ParameterKind::Lengths,
                                     .defaultValue = "0",
                                     .limits = {-1e9, 1e9},
                                     .slider = {-20, 20}}}),
        .prepare = prepareShift,
        .knownAnswer = {"offset=1,-2.5,0.25 mode=nearest", known::ramp,
                        [](double z, double y, double x) { return known::ramp(z - 1, y + 2.5, x - 0.25); },
                        0.01},
        .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
