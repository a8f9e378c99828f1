#include "core/ops/denoise/outliers.h"

#include <limits>

#include "core/device/memory_pool.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/composition.h"
#include "core/ops/engine/elementwise.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/noise/camera.h"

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

void tryJudging(Context& context, const KernelSpec& kernel);

/// `high` or `low` has no buffer if such outliers stay.
DeviceArray judgeOutliers(Context& context, const DeviceArray& voxels, const DeviceArray& median,
                          const DeviceArray& high, const DeviceArray& low, const CameraModel& camera) {
    DeviceArray result = context.memory().allocate(voxels.dtype, voxels.size);
    runOverRows(context,
                {.file = "denoise/outliers.cl",
                 .name = "judge_outliers",
                 .defines = {{"IN", dtypeName(voxels.dtype)}},
                 .trial = tryJudging},
                voxels.size,
                {voxels, median, high, low, voxels.size, static_cast<float>(camera.dark),
                 static_cast<float>(camera.darkVariance), static_cast<float>(camera.gain), result},
                40);
    return result;
}

void tryJudging(Context& context, const KernelSpec& kernel) {
    const auto specimen = [&](const VoxelValues& values) {
        return Specimen(context, kernel.type("IN"), kSpecimenSize, values);
    };
    const Specimen voxels = specimen([](const Index3& at) { return static_cast<double>(at[kX] % 120); });
    const Specimen median = specimen([](const Index3&) { return 60; });
    const Specimen high = specimen([](const Index3& at) { return static_cast<double>(60 + at[kY]); });
    expectVoxels(
        context,
        judgeOutliers(context, voxels.array, median.array, high.array, median.array, {.darkVariance = 5}),
        [&](const Index3& at) {
            return voxels(at) < 47 || voxels(at) > 60 + std::max(13.0, 4 * (high(at) - 60)) ? 60 : voxels(at);
        });
}

/// A real spot lifts its neighbours too, which the ranks next to the window's ends show.
Task prepareAgainstNoise(const Arguments& arguments) {
    const Border border = borderOf(arguments);
    const Index3 window = arguments.sizes("size");
    const auto which = arguments.choice<Outliers>("which");
    const std::int64_t count = product(window);
    // A hot pixel of the camera is in every plane, and a neighbour may be hot too.
    const std::int64_t beyond = std::min(std::max(count / 6, window[kZ]), count / 2);
    Composition steps(arguments.inputs(), border.mode);
    const Composition::Value median = steps.rank(0, {window, count / 2, border});
    const Composition::Value high =
        which == Outliers::Dark ? median : steps.rank(0, {window, count - 1 - beyond, border});
    const Composition::Value low =
        which == Outliers::Bright ? median : steps.rank(0, {window, beyond, border});
    const auto run = [which](Context& context, const Tile& tile) {
        const DeviceArray judged = judgeOutliers(
            context, convert(context, tile.input(), {tile.output().region}), tile.inputs[1].array,
            which == Outliers::Dark ? DeviceArray{} : tile.inputs[2].array,
            which == Outliers::Bright ? DeviceArray{} : tile.inputs[3].array, CameraModel::measuredFor(tile));
        return judged.dtype == tile.dtype ? judged
                                          : convert(context, judged, {{}, tile.dtype, tile.clipFlag});
    };
    const DType dtype = steps.typeOf(0);
    steps.add({.inputs = {0, median, high, low},
               .dtype = dtype,
               .run = run,
               .scratch = [dtype](const Index3&,
                                  const Index3& size) { return Scratch(2, product(size) * byteSize(dtype)); },
               .narrows = false});
    TiledTask task = steps.task(arguments);
    task.measurement = CameraModel::measurement();
    return task;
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
        .footprint = Footprint::Measured,
        .parameters =
            withBorder({windowSizeParameter(11),
                        {.name = "difference",
                         .label = "Difference",
                         .help = "How far a voxel must be from the median to count as an outlier. If it is "
                                 "not given, a voxel must stand far out of the noise, and of its neighbours.",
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
            if (!arguments.has("difference")) {
                return prepareAgainstNoise(arguments);
            }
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
