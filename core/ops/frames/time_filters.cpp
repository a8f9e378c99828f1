#include "core/ops/frames/time_filters.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/ops/declare.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/frames/recorded_in_time.h"

namespace voxkiln {
namespace {

constexpr double kLongestTimeWindow = 1001;
constexpr double kSigmasInTime = 4;

/// A setting as a count of time points.
double inTimePoints(const Arguments& arguments, const std::string& name, double most) {
    double count = arguments.number(name);
    if (arguments.text("units") == "seconds") {
        const std::optional<double> interval = arguments.input().timing.interval;
        if (!interval) {
            throw UsageError("units=seconds: the time between frames is unknown; use units=frames");
        }
        count /= *interval;
    }
    if (!(count <= most)) {
        throw UsageError(name + "= comes to " + formatNumber(count, 6) + " time points, and the most is " +
                         formatNumber(most));
    }
    return count;
}

std::int64_t windowInTime(const Arguments& arguments) {
    const double count = inTimePoints(arguments, "size", kLongestTimeWindow);
    if (arguments.text("units") == "seconds") {
        return std::llround(nearestOdd(count));
    }
    if (count < 1 || count != std::floor(count)) {
        throw UsageError("size= must be a whole number of frames, from 1");
    }
    return std::llround(count);
}

/// The engines work along z, so frames are laid one on another, each with all of `box` in one plane.
Index3 sizeInTime(std::int64_t frames, const Box3& box) {
    return {frames, box[kZ].size() * box[kY].size(), box[kX].size()};
}

DeviceArray stackedInTime(Context& context, const std::vector<Patch>& frames, const Box3& box) {
    const auto [depth, height, width] = box.size();
    DeviceArray stack =
        context.memory().allocate(frames.front().array.dtype, {std::ssize(frames) * depth, height, width});
    for (std::int64_t index = 0; index < std::ssize(frames); ++index) {
        const Patch& frame = frames[index];
        context.kernels().copy(frame.array, box.relativeTo(frame.box), stack, {index * depth, 0, 0});
    }
    stack.size = sizeInTime(std::ssize(frames), box);
    return stack;
}

Scratch scratchToStack(std::int64_t frames, const Box3& box, DType dtype) {
    // No device has this much, so a box that would make too large a plane is cut into tiles.
    constexpr std::uint64_t kTooMuch = std::uint64_t{1} << 50;
    return {box.voxels() > kLargestDevicePlane / 2 ? kTooMuch : frames * box.voxels() * byteSize(dtype)};
}

/// `filter` has its window along z, and `apply` runs it.
template <class Filter>
TiledTask alongTime(const Arguments& arguments, const Filter& filter, DType own,
                    DeviceArray (*apply)(Context&, const DeviceArray&, const Filter&, const Output&)) {
    const std::int64_t length = arguments.input().shape.t;
    if (length == 1) {
        arguments.tell("the stack has one time point, so there is nothing to smooth.");
    }
    const auto timesFor = [length, window = filter.window, mode = filter.border.mode](std::int64_t t) {
        return boxReadBy(windowsOver(Box3::at({t, 0, 0}, {1, 1, 1}), window), {length, 1, 1}, mode)[kZ];
    };
    TiledTask task = taskOnSameGrid(arguments, own);
    task.readings = [timesFor, length](Frame frame) {
        std::vector<Reading> readings;
        const Range times = timesFor(frame.t);
        for (std::int64_t t = times.begin; t < times.end; ++t) {
            readings.push_back({0, {borderIndex(t, length, BorderMode::Wrap), frame.c}});
        }
        return readings;
    };
    if (const Recorded& recorded = arguments.input().recorded; changesWithTime(recorded)) {
        task.result.recorded = {};
        for (std::int64_t t = 0; t < length; ++t) {
            std::vector<std::int64_t> times;
            std::ranges::transform(task.readings({t, 0}), std::back_inserter(times),
                                   [](const Reading& each) { return each.frame.t; });
            const Recorded then = recordedThroughout(recorded, times).sharedWith({{{.t = Range{t, t + 1}}}});
            std::ranges::copy(then.parts, std::back_inserter(task.result.recorded.parts));
        }
    }
    const std::int64_t most =
        filter.border.mode == BorderMode::Wrap ? filter.window[kZ] : std::min(filter.window[kZ], length);
    task.scratch = [filter, most, dtype = arguments.input().dtype](const Box3& box) {
        Scratch sizes = scratchToStack(most, box, dtype);
        if constexpr (std::is_same_v<Filter, RankFilter>) {
            std::ranges::copy(filter.scratch(dtype, sizeInTime(1, box)), std::back_inserter(sizes));
        } else {
            std::ranges::copy(filter.scratch(dtype, sizeInTime(most, box), sizeInTime(1, box)),
                              std::back_inserter(sizes));
        }
        return sizes;
    };
    task.run = [filter, apply, timesFor](Context& context, const Tile& tile) {
        const std::int64_t plane = tile.frame.t - timesFor(tile.frame.t).begin;
        DeviceArray result =
            apply(context, stackedInTime(context, tile.inputs, tile.box), filter,
                  {Box3::at({plane, 0, 0}, sizeInTime(1, tile.box)), tile.dtype, tile.clipFlag});
        result.size = tile.box.size();
        return result;
    };
    return task;
}

Task averageAlongTime(const Arguments& arguments, const SeparableFilter& filter) {
    TiledTask task = alongTime(arguments, filter, DType::Float32, applySeparable);
    task.computesIntensities();
    return task;
}

std::vector<Parameter> withTimeUnits(Parameter width) {
    return withBorder({std::move(width),
                       {.name = "units",
                        .label = "Units",
                        .help = "Whether the width counts frames, or seconds by the stack's frame interval.",
                        .kind = ParameterKind::Choice,
                        .defaultValue = "frames",
                        .choices = {"frames", "seconds"}}});
}

Parameter timeWindowParameter() {
    return {.name = "size",
            .label = "Size",
            .help = "The length of the window. A length in seconds becomes the nearest odd number of frames.",
            .defaultValue = "3",
            .limits = {0, 1e9},
            .slider = {1, 31}};
}

KnownAnswer knownAlongTime(const std::string& settings, KnownAnswer::Formula result) {
    return {.settings = settings, .input = known::ramp, .result = result, .tolerance = 0.02, .timePoints = 5};
}

}  // namespace

Operation timeGaussianOperation() {
    return {.name = "time_gaussian",
            .label = "Gaussian along time",
            .family = "Channels and time",
            .help = "Blends each voxel with itself at the time points before and after, the nearest most.",
            .parameters = withTimeUnits({.name = "sigma",
                                         .label = "Sigma",
                                         .help = "The standard deviation of the bell.",
                                         .defaultValue = "1",
                                         .limits = {0, 1e9},
                                         .slider = {0, 10}}),
            .prepare =
                [](const Arguments& arguments) {
                    const double sigma =
                        inTimePoints(arguments, "sigma", (kLongestTimeWindow - 1) / 2 / kSigmasInTime);
                    return averageAlongTime(
                        arguments, gaussianFilter({sigma, 0, 0}, kSigmasInTime, borderOf(arguments)));
                },
            .knownAnswer = knownAlongTime("sigma=0.5 mode=wrap", [](double z, double y, double x) {
                const double next = std::exp(-2);
                const double second = std::exp(-8);
                return known::ramp(z, y, x) +
                       known::kRiseInTime * (5 * next + 5 * second) / (1 + 2 * next + 2 * second);
            })};
}

Operation timeMeanOperation() {
    return {.name = "time_mean",
            .label = "Mean along time",
            .family = "Channels and time",
            .help = "Replaces each voxel by its average over the time points around it.",
            .parameters = withTimeUnits(timeWindowParameter()),
            .prepare =
                [](const Arguments& arguments) {
                    return averageAlongTime(arguments, {.fold = Fold::Mean,
                                                        .window = {windowInTime(arguments), 1, 1},
                                                        .border = borderOf(arguments)});
                },
            .knownAnswer = knownAlongTime("size=5 mode=nearest", [](double z, double y, double x) {
                return known::ramp(z, y, x) + known::kRiseInTime * 3 / 5;
            })};
}

Operation timeMedianOperation() {
    return {.name = "time_median",
            .label = "Median along time",
            .family = "Channels and time",
            .help = "Removes what shows in a few time points only, such as a flash or a passing particle.",
            .parameters = withTimeUnits(timeWindowParameter()),
            .prepare = [](const Arguments& arguments) -> Task {
                const std::int64_t window = windowInTime(arguments);
                const RankFilter filter{{window, 1, 1}, window / 2, borderOf(arguments)};
                filter.check(arguments.input().dtype);
                return alongTime(arguments, filter, arguments.input().dtype, applyRank);
            },
            .knownAnswer = knownAlongTime("size=3 mode=mirror", [](double z, double y, double x) {
                return known::ramp(z, y, x) + known::kRiseInTime;
            })};
}

}  // namespace voxkiln
