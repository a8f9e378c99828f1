#include "core/ops/filter/ranks.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/engine/grids.h"

namespace voxkiln {
namespace {

Parameter rankParameter() {
    return {.name = "rank",
            .label = "Rank",
            .help = "0 is the darkest voxel, and -1 the brightest. If it is not given, the median.",
            .limits = {-kLargestRankWindow, kLargestRankWindow},
            .slider = {0, 26},
            .isWhole = true};
}

std::int64_t rankOf(const Arguments& arguments, std::int64_t count) {
    const std::int64_t rank = arguments.has("rank") ? std::llround(arguments.number("rank")) : count / 2;
    if (rank < -count || rank >= count) {
        throw UsageError("rank=" + std::to_string(rank) + ": out of range; the box holds " +
                         std::to_string(count) + " voxels");
    }
    return rank < 0 ? count + rank : rank;
}

Task prepareRankDownscale(const Arguments& arguments) {
    const Vector3 step = arguments.factors("size");
    const Index3 block = rounded(step);
    const RankFilter filter{block, rankOf(arguments, product(block))};
    const VolumeInfo& input = arguments.input();
    filter.check(input.dtype);
    TiledTask task = taskOnSameGrid(arguments, input.dtype);
    for (const Axis axis : kAxes) {
        task.result.shape.space[axis] /= block[axis];
        if (task.result.shape.space[axis] == 0) {
            throw UsageError("the block is longer than the stack along " + axisName(axis));
        }
    }
    rescaleGrid(task.result, step);
    task.inputBox = [block](std::size_t, Box3 box) {
        for (const Axis axis : kAxes) {
            box[axis] = {box[axis].begin * block[axis], box[axis].end * block[axis]};
        }
        return box;
    };
    task.scratch = [filter, dtype = input.dtype](const Box3& box) {
        return filter.scratchForBlocks(dtype, box.size());
    };
    task.run = [filter, inputBox = task.inputBox](Context& context, const Tile& tile) {
        Output output = tile.output();
        output.region = inputBox(0, tile.box).relativeTo(tile.inputs[0].box);
        return applyRankToBlocks(context, tile.input(), filter, output);
    };
    return task;
}

double brightestAround(double z, double y, double x) {
    return known::ramp(z + 1, y + 1, x + 1);
}

}  // namespace

std::int64_t rankOfPercentile(double percentile, std::int64_t count) {
    const double fromBottom = percentile < 0 ? percentile + 100 : percentile;
    return std::min(static_cast<std::int64_t>(static_cast<double>(count) * fromBottom / 100), count - 1);
}

Operation percentileOperation() {
    return {
        .name = "percentile",
        .label = "Percentile",
        .family = "Morphology",
        .help = "Replaces each voxel by a percentile of a box around it: 0 is the minimum, 50 the median.",
        .parameters = withBorderAndStride({windowSizeParameter(15),
                                           {.name = "percentile",
                                            .label = "Percentile",
                                            .help = "A negative one counts from the top.",
                                            .defaultValue = "50",
                                            .limits = {-100, 100},
                                            .slider = {0, 100}}}),
        .prepare = [](const Arguments& arguments) -> Task {
            const Index3 window = arguments.sizes("size");
            return rankTask(arguments,
                            {window, rankOfPercentile(arguments.number("percentile"), product(window)),
                             borderOf(arguments)});
        },
        .knownAnswer = {"size=3 percentile=100", known::ramp, brightestAround}};
}

Operation rankOperation() {
    return {.name = "rank",
            .label = "Rank",
            .family = "Morphology",
            .help = "Replaces each voxel by the n-th darkest of a box around it.",
            .parameters = withBorderAndStride({windowSizeParameter(15), rankParameter()}),
            .prepare = [](const Arguments& arguments) -> Task {
                const Index3 window = arguments.sizes("size");
                return rankTask(arguments, {window, rankOf(arguments, product(window)), borderOf(arguments)});
            },
            .knownAnswer = {"size=3 rank=-1", known::ramp, brightestAround}};
}

Operation sliceMedianOperation() {
    return {
        .name = "slice_median",
        .label = "Median of each slice",
        .family = "Smooth",
        .help = "A 2D median of each plane on its own, as for the projections of a tomography scan.",
        .parameters = withBorder({{.name = "size",
                                   .label = "Size",
                                   .help = "The width of the square window, in voxels.",
                                   .defaultValue = "3",
                                   .limits = {1, 511},
                                   .slider = {1, 15},
                                   .isWhole = true}}),
        .prepare = [](const Arguments& arguments) -> Task {
            const std::int64_t size = std::llround(arguments.number("size"));
            return rankTask(arguments, {{1, size, size}, size * size / 2, borderOf(arguments)});
        },
        .knownAnswer = {"size=3",
                        [](double z, double y, double x) { return known::point(z, y, x) + (z == 4 ? 9 : 0); },
                        [](double z, double, double) { return z == 4 ? 9.0 : 0.0; }}};
}

Operation rankDownscaleOperation() {
    return {.name = "rank_downscale",
            .label = "Downscale by rank",
            .family = "Transform",
            .help =
                "Shrinks each block to one of its voxels, by default the median. Voxels past the last whole "
                "block are dropped.",
            .footprint = Footprint::Mapped,
            .parameters = {{.name = "size",
                            .label = "Block",
                            .help = "The voxels that become one, along each axis.",
                            .kind = ParameterKind::Factors,
                            .defaultValue = "3",
                            .limits = {1, 65535},
                            .slider = {1, 8},
                            .isWhole = true},
                           rankParameter()},
            .prepare = prepareRankDownscale,
            .knownAnswer = {"size=3", known::ramp, [](double z, double y, double x) {
                                return known::ramp(3 * z + 1, 3 * y + 1, 3 * x + 1);
                            }}};
}

}  // namespace voxkiln
