#include "core/ops/arithmetic/subtract.h"

#include <cmath>

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/engine/elementwise.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/rows.h"

namespace voxkiln {
namespace {

Task prepareSubtract(const Arguments& arguments) {
    TiledTask task = taskOnSameGrid(arguments, DType::Float32);
    task.computesIntensities();
    if (arguments.isNumber("other")) {
        task.run = [number = arguments.number("other")](Context& context, const Tile& tile) {
            return subtract(context, tile.input(), number, tile.output());
        };
        return task;
    }
    requireBroadcast(arguments, arguments.input(1));
    task.inputBox = [size = arguments.input(1).shape.space](std::size_t input, const Box3& box) {
        return input == 1 ? broadcastBox(box, size) : box;
    };
    task.run = [inputBox = task.inputBox](Context& context, const Tile& tile) {
        const Patch& other = tile.inputs[1];
        return subtract(context, tile.input(), other.array, inputBox(1, tile.box).relativeTo(other.box),
                        tile.output());
    };
    return task;
}

}  // namespace

DeviceArray subtract(Context& context, const DeviceArray& input, const DeviceArray& other,
                     const Box3& otherRegion, const Output& output) {
    return applyMap(context, input, {.name = "MAP_SUBTRACT", .other = &other, .otherRegion = otherRegion},
                    output);
}

DeviceArray subtract(Context& context, const DeviceArray& input, double number, const Output& output) {
    VoxelMap map{.name = "MAP_SUBTRACT_FLOAT", .first = floatAsBits(number)};
    if (isInteger(input.dtype) && number == std::floor(number) && std::abs(number) < 0x1p62) {
        map = {.name = "MAP_SUBTRACT_INTEGER", .first = static_cast<std::uint64_t>(std::llround(number))};
    }
    return applyMap(context, input, map, output);
}

Operation subtractOperation() {
    return {
        .name = "subtract",
        .label = "Subtract",
        .family = "Arithmetic",
        .help = "Subtracts a number or another stack, such as a background. Negative values are kept.",
        .parameters = {{.name = "other",
                        .label = "Subtract",
                        .help = "A number, an earlier step's id, source or a file. An axis of length 1 in it "
                                "repeats, so one plane can be subtracted from every plane.",
                        .kind = ParameterKind::Input,
                        .required = true,
                        .isIntensity = true,
                        .acceptsNumber = true,
                        .isPaired = true}},
        .prepare = prepareSubtract,
        .knownAnswer = {"other=1000", known::ramp,
                        [](double z, double y, double x) { return known::ramp(z, y, x) - 1000; }}};
}

}  // namespace voxkiln
