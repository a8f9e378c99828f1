#include "core/ops/frames/time_projection.h"

#include <numeric>

#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/frames/recorded_in_time.h"

namespace voxkiln {
namespace {

void tryFoldingFrames(Context& context, const KernelSpec& kernel);

KernelSpec frameKernel(Fold fold, DType input, DType result) {
    KernelSpec spec{.file = "separable/frames.cl",
                    .name = "fold_frame",
                    .defines = {{"IN", dtypeName(input)}, {"OUT", dtypeName(result)}},
                    .trial = tryFoldingFrames};
    if (fold == Fold::Minimum || fold == Fold::Maximum) {
        spec.defines[fold == Fold::Minimum ? "FOLD_MINIMUM" : "FOLD_MAXIMUM"] = "1";
        return spec;
    }
    spec.defines.insert({{isInteger(input) ? "FOLD_SUM" : "FOLD_WEIGHTED", "1"}, {"SUM", "int64"}});
    if (fold == Fold::Mean) {
        spec.defines["DIVIDES"] = "1";
    }
    return spec;
}

DeviceArray foldFrames(Context& context, Fold fold, std::int64_t count,
                       const std::function<Patch(std::int64_t)>& frameAt, const Box3& box, DType dtype,
                       const DeviceBuffer& clipFlag) {
    const DeviceArray totals = context.memory().allocate(DType::Int64, box.size());
    DeviceArray result = context.memory().allocate(dtype, box.size());
    const std::int32_t divisor = fold == Fold::Mean ? KernelArgument::toInt(count) : 1;
    for (std::int64_t index = 0; index < count; ++index) {
        const Patch frame = frameAt(index);
        runOverRows(context, frameKernel(fold, frame.array.dtype, dtype), box.size(),
                    {frame.array, frame.array.size, box.relativeTo(frame.box).begin(), totals, box.size(),
                     index == 0 ? 1 : 0, divisor, static_cast<float>(1.0 / divisor),
                     index + 1 == count ? result.buffer : nullptr, clipFlag});
    }
    return result;
}

void tryFoldingFrames(Context& context, const KernelSpec& kernel) {
    constexpr std::int64_t kFrames = 3;
    const Fold fold = kernel.defines.contains("FOLD_MINIMUM")   ? Fold::Minimum
                      : kernel.defines.contains("FOLD_MAXIMUM") ? Fold::Maximum
                      : kernel.defines.contains("DIVIDES")      ? Fold::Mean
                                                                : Fold::Sum;
    // Its planes stand for the frames.
    const Specimen in = Specimen::forKernel(context, kernel, {kFrames, 7, 299});
    const auto frameAt = [&](std::int64_t index) {
        return Patch{in.array, Box3::at({-index, 0, 0}, in.array.size)};
    };
    const auto answer = [&](const Index3& at) {
        const std::vector<double> values = in.within(Box3::at(at, {kFrames, 1, 1}));
        return fold == Fold::Minimum   ? std::ranges::min(values)
               : fold == Fold::Maximum ? std::ranges::max(values)
                                       : std::accumulate(values.begin(), values.end(), 0.0) /
                                             (fold == Fold::Mean ? static_cast<double>(kFrames) : 1);
    };
    expectVoxels(context,
                 foldFrames(context, fold, kFrames, frameAt, Box3::of({1, 7, 299}), kernel.type("OUT"), {}),
                 answer, in.rounding());
}

}  // namespace

TiledTask timeProjectionTask(const Arguments& arguments, Fold fold) {
    const VolumeInfo& input = arguments.input();
    const SeparableFilter filter{.fold = fold};
    TiledTask task = taskOnSameGrid(arguments, filter.resultType(input.dtype));
    if (!filter.copiesVoxels()) {
        task.computesIntensities();
    }
    task.result.shape.t = 1;
    task.result.timing = {};
    // An empty border loses to any light in a maximum, and spoils all else.
    if (fold != Fold::Maximum && changesWithTime(input.recorded)) {
        std::vector<std::int64_t> times(input.shape.t);
        std::iota(times.begin(), times.end(), 0);
        task.result.recorded = recordedThroughout(input.recorded, times);
    }
    for (Recorded::Part& part : task.result.recorded.parts) {
        part.t.reset();
    }
    task.readings = [count = input.shape.t](Frame frame) {
        std::vector<Reading> readings(count);
        for (std::int64_t t = 0; t < count; ++t) {
            readings[t].frame = {t, frame.c};
        }
        return readings;
    };
    task.fetchesReadings = true;
    // What is fetched is first computed, and then copied.
    task.scratch = [bytes = byteSize(input.dtype)](const Box3& box) {
        return Scratch{box.voxels() * sizeof(std::int64_t), box.voxels() * bytes, box.voxels() * bytes};
    };
    task.run = [fold, count = input.shape.t](Context& context, const Tile& tile) {
        const auto frameAt = [&](std::int64_t t) {
            return t == 0 ? tile.inputs.front() : Patch{tile.fetch(t, tile.box), tile.box};
        };
        return foldFrames(context, fold, count, frameAt, tile.box, tile.dtype, tile.clipFlag);
    };
    return task;
}

}  // namespace voxkiln
