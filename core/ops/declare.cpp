#include "core/ops/declare.h"

#include "core/base/error.h"
#include "core/ops/engine/elementwise.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/region.h"

namespace voxkiln {

std::vector<Parameter> withBorder(std::vector<Parameter> own, const std::string& defaultMode) {
    own.push_back({.name = "mode",
                   .label = "Border",
                   .help = "What lies beyond the edge of the stack.",
                   .kind = ParameterKind::Choice,
                   .defaultValue = defaultMode,
                   .choices = {"reflect", "mirror", "nearest", "wrap", "constant"},
                   .advanced = true});
    own.push_back({.name = "cval",
                   .label = "Outside value",
                   .help = "The value beyond the edge, for the constant border.",
                   .defaultValue = "0",
                   .limits = {-1e38, 1e38},
                   .isIntensity = true,
                   .advanced = true,
                   .onlyWith = "mode=constant"});
    return own;
}

std::vector<Parameter> withBorderAndStride(std::vector<Parameter> own) {
    own = withBorder(std::move(own));
    own.push_back({.name = "stride",
                   .label = "Stride",
                   .help = "Keeps every n-th voxel of the result, starting with the first.",
                   .kind = ParameterKind::Factors,
                   .defaultValue = "1",
                   .limits = {1, 65535},
                   .slider = {1, 8},
                   .advanced = true,
                   .isWhole = true});
    return own;
}

void requireBroadcast(const Arguments& arguments, const VolumeInfo& other) {
    const Index3& own = arguments.input().shape.space;
    for (const Axis axis : kAxes) {
        if (other.shape.space[axis] != own[axis] && other.shape.space[axis] != 1) {
            throw UsageError("a stack of " + formatSize(other.shape.space) + " does not fit one of " +
                             formatSize(own) + "; each axis must be as long, or of length 1");
        }
    }
}

std::function<Reading(Frame)> alongside(const Arguments& arguments, std::size_t input,
                                        std::optional<std::int64_t> channel) {
    const Shape& own = arguments.input().shape;
    const Shape& shape = arguments.input(input).shape;
    if (channel >= shape.c) {
        throw UsageError("there is no channel " + std::to_string(*channel) + "; the stack has " +
                         std::to_string(shape.c) + ", counted from 0");
    }
    if ((shape.t != 1 && shape.t != own.t) || (!channel && shape.c != 1 && shape.c != own.c)) {
        throw UsageError("the other stack has " + std::to_string(shape.t) + " time points and " +
                         std::to_string(shape.c) + " channels; it must have " + std::to_string(own.t) +
                         " and " + std::to_string(own.c) + ", or one for all");
    }
    return [input, channel, shape](Frame frame) {
        return Reading{input, {shape.t == 1 ? 0 : frame.t, channel.value_or(shape.c == 1 ? 0 : frame.c)}};
    };
}

std::function<std::vector<Reading>(Frame)> readingsOf(std::vector<std::function<Reading(Frame)>> each) {
    return [each = std::move(each)](Frame frame) {
        std::vector<Reading> readings;
        readings.reserve(each.size());
        for (const auto& reading : each) {
            readings.push_back(reading(frame));
        }
        return readings;
    };
}

Parameter sigmaParameter(const std::string& help, const std::string& defaultValue) {
    return {.name = "sigma",
            .label = "Sigma",
            .help = help,
            .kind = ParameterKind::Lengths,
            .defaultValue = defaultValue,
            .limits = {0, 4096},
            .slider = {0, 10}};
}

Parameter proportional(Parameter length) {
    length.followsProportions = true;
    length.help += " The default is in pixels, and covers the same distance along z.";
    return length;
}

Parameter seedParameter() {
    return {.name = "seed",
            .label = "Seed",
            .help = "The same seed gives the same voxels.",
            .defaultValue = "0",
            .limits = {0, 4294967295.0},
            .slider = {0, 100},
            .isWhole = true};
}

Border borderOf(const Arguments& arguments) {
    return {arguments.choice<BorderMode>("mode"), arguments.number("cval")};
}

Parameter windowSizeParameter(double sliderEnd) {
    return {
        .name = "size",
        .label = "Size",
        .help = "The width of the window. A size in micrometres becomes the nearest odd number of voxels.",
        .kind = ParameterKind::Sizes,
        .defaultValue = "3",
        .limits = {1, 65535},
        .slider = {1, sliderEnd}};
}

Parameter scopeParameter() {
    return {.name = "scope",
            .label = "Measure over",
            .help = "Each channel at each time point (frame), each channel over all time (channel), or all.",
            .kind = ParameterKind::Choice,
            .defaultValue = "frame",
            .choices = {"frame", "channel", "all"},
            .advanced = true};
}

TiledTask taskOnSameGrid(const Arguments& arguments, DType own) {
    TiledTask task{{arguments.input()}};
    task.result.dtype = arguments.resultType(own);
    return task;
}

TiledTask windowTask(const Arguments& arguments, DType own, const Index3& window, BorderMode mode,
                     bool reflected) {
    TiledTask task = taskOnSameGrid(arguments, own);
    task.inputBox = [window, mode, reflected, size = arguments.input().shape.space](std::size_t,
                                                                                    const Box3& box) {
        return boxReadBy(windowsOver(box, window, reflected), size, mode);
    };
    return task;
}

TiledTask separableTask(const Arguments& arguments, const SeparableFilter& filter) {
    const DType input = arguments.input().dtype;
    TiledTask task =
        windowTask(arguments, filter.resultType(input), filter.window, filter.border.mode, filter.reflected);
    if (!filter.copiesVoxels()) {
        task.computesIntensities();
    } else if (filter.border.mode == BorderMode::Constant) {
        keyOfCval(filter.border.cval, input);
    }
    task.scratch = [filter, input, inputBox = task.inputBox](const Box3& box) {
        return filter.scratch(input, inputBox(0, box).size(), box.size());
    };
    task.run = [filter](Context& context, const Tile& tile) {
        return applySeparable(context, tile.input(), filter, tile.output());
    };
    return withStride(arguments, task);
}

TiledTask rankTask(const Arguments& arguments, const RankFilter& filter) {
    const DType input = arguments.input().dtype;
    filter.check(input);
    TiledTask task = windowTask(arguments, input, filter.window, filter.border.mode);
    task.scratch = [filter, input](const Box3& box) { return filter.scratch(input, box.size()); };
    task.run = [filter](Context& context, const Tile& tile) {
        return applyRank(context, tile.input(), filter, tile.output());
    };
    return withStride(arguments, task);
}

Task tableTask(const Arguments& arguments, Measurement::Scanned scanned) {
    return {{arguments.input()},
            Tabulated{Measurement{std::move(scanned), arguments.choice<Scope>("scope")}}};
}

void clearOutsideRecorded(TiledTask& task) {
    if (!task.result.recorded.isAll()) {
        task.run = [run = task.run, recorded = task.result.recorded](Context& context, const Tile& tile) {
            DeviceArray result = run(context, tile);
            clearUnrecorded(context, {result, tile.box}, {recorded, tile.frame});
            return result;
        };
    }
}

TiledTask withStride(const Arguments& arguments, TiledTask full) {
    const Vector3 factors = arguments.has("stride") ? arguments.factors("stride") : Vector3{1, 1, 1};
    const Index3 stride = rounded(factors);
    if (product(stride) == 1) {
        return full;
    }
    TiledTask task{{full.result, full.precision}};
    for (const Axis axis : kAxes) {
        task.result.shape.space[axis] = divideRoundingUp(full.result.shape.space[axis], stride[axis]);
    }
    rescaleGrid(task.result, factors, {});
    const auto spanned = [stride](Box3 box) {
        for (const Axis axis : kAxes) {
            box[axis] = {box[axis].begin * stride[axis], (box[axis].end - 1) * stride[axis] + 1};
        }
        return box;
    };
    task.inputBox = [full, spanned](std::size_t input, const Box3& box) {
        return full.inputBox(input, full.computedBox(spanned(box)));
    };
    task.scratch = [full, spanned](const Box3& box) {
        const Box3 computed = full.computedBox(spanned(box));
        Scratch sizes = full.scratch(computed);
        sizes.push_back(computed.voxels() * byteSize(full.result.dtype));
        return sizes;
    };
    task.run = [full, spanned, stride](Context& context, const Tile& tile) {
        Tile dense = tile;
        dense.box = full.computedBox(spanned(tile.box));
        return applyMap(context, full.run(context, dense),
                        {.name = "MAP_CONVERT", .resultType = tile.dtype, .step = stride},
                        {spanned(tile.box).relativeTo(dense.box)});
    };
    return task;
}

}  // namespace voxkiln
