#include "core/ops/denoise/outliers.h"

#include <limits>

#include "core/ops/composition.h"
#include "core/ops/engine/elementwise.h"
#include "core/ops/engine/rows.h"

namespace voxkiln {
namespace {

Composition composeOutliers(Composition steps, const Index3& window, double difference, Outliers which,
                            const Border& border) {
    const DType dtype = steps.typeOf(0);
    const auto limit = [&](bool applies) {
        if (!isInteger(dtype)) {
            return floatAsBits(applies ? difference : std::numeric_limits<double>::quiet_NaN());
        }
        return static_cast<std::uint64_t>(applies ? std::clamp(std::ceil(difference), 0.0, 0x1p40) : 0x1p40);
    };
    const VoxelMap replace{"MAP_REPLACE_OUTLIER", dtype, limit(which != Outliers::Dark),
                           limit(which != Outliers::Bright)};
    steps.add({.inputs = {0, steps.rank(0, {window, product(window) / 2, border})},
               .dtype = dtype,
               .run =
                   [replace](Context& context, const Tile& tile) {
                       VoxelMap map = replace;
                       map.other = &tile.inputs[1].array;
                       map.otherRegion = tile.box.relativeTo(tile.inputs[1].box);
                       return applyMap(context, tile.input(), map, tile.output());
                   },
               .narrows = false});
    return steps;
}

}  // namespace

DeviceArray removeOutliers(Context& context, const DeviceArray& input, const Index3& window,
                           double difference, Outliers which, const Border& border, const Output& output) {
    return composeOutliers({input, border.mode}, window, difference, which, border)
        .apply(context, input, output);
}

Operation removeOutliersOperation() {
    return {
        .name = "remove_outliers",
        .label = "Remove outliers",
        .family = "Denoise",
        .help = "Replaces hot or dead voxels by the median around them, and leaves all others as they are.",
        .parameters = withBorder({windowSizeParameter(11),
                                  {.name = "difference",
                                   .label = "Difference",
                                   .help = "How far a voxel must be from the median to count as an outlier.",
                                   .defaultValue = "50",
                                   .limits = {0, 1e38},
                                   .isIntensity = true,
                                   .isDifference = true},
                                  {.name = "which",
                                   .label = "Outliers",
                                   .help = "Whether they are brighter or darker than the median.",
                                   .kind = ParameterKind::Choice,
                                   .defaultValue = "bright",
                                   .choices = {"bright", "dark", "both"}}}),
        .prepare = [](const Arguments& arguments) -> Task {
            const Border border = borderOf(arguments);
            return composeOutliers(Composition(arguments.inputs(), border.mode), arguments.sizes("size"),
                                   arguments.number("difference"), arguments.choice<Outliers>("which"),
                                   border)
                .task(arguments);
        },
        .knownAnswer = {
            "size=3 difference=50",
            [](double z, double y, double x) { return known::point(z, y, x) + (x == 7 ? 49 : 0); },
            [](double, double, double x) { return x == 7 ? 49.0 : 0.0; }}};
}

}  // namespace voxkiln
