#include "core/ops/transform/zoom.h"

#include <cmath>

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/engine/both_parts.h"
#include "core/ops/engine/grids.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

constexpr Border kRepeatEdges{BorderMode::Nearest};

/// Up to three stages: smoothing against aliasing, the cubic prefilter, and sampling.
class Zoom {
public:
    Zoom(const Index3& from, const Index3& to, Interpolation interpolation, bool antialias)
        : from_(from), to_(to), interpolation_(interpolation) {
        Vector3 sigma{};
        std::array<std::vector<float>, 3> prefilter;
        for (const Axis axis : kAxes) {
            if (antialias && interpolation != Interpolation::Nearest && to[axis] < from[axis]) {
                sigma[axis] = (static_cast<double>(from[axis]) / static_cast<double>(to[axis]) - 1) / 2;
            }
            const bool prefilters = interpolation == Interpolation::Cubic && to[axis] != from[axis];
            prefilter[axis] = prefilters ? cubicPrefilter() : std::vector<float>{1};
        }
        smoothing_ = gaussianFilter(sigma, 4, kRepeatEdges);
        prefilter_ = SeparableFilter::weighted(prefilter, kRepeatEdges);
    }

    Box3 inputBox(const Box3& box) const { return readBy(smoothedBox(box), smoothing_); }

    Scratch scratch(const Box3& box) const {
        Scratch sizes;
        const auto addStage = [&](const SeparableFilter& filter, const Box3& in, const Box3& out) {
            if (isNeeded(filter)) {
                const Scratch passes = filter.scratch(DType::Float32, in.size(), out.size());
                sizes.insert(sizes.end(), passes.begin(), passes.end());
                sizes.push_back(out.voxels() * sizeof(float));
            }
        };
        addStage(smoothing_, inputBox(box), smoothedBox(box));
        addStage(prefilter_, smoothedBox(box), sampledBox(box));
        return sizes;
    }

    DeviceArray run(Context& context, const Patch& input, const Box3& box, const Output& output) const {
        return onBothParts(context, input, output, [&](const Patch& part, const Output& wanted, bool) {
            return runReal(context, part, box, wanted);
        });
    }

private:
    DeviceArray runReal(Context& context, Patch patch, const Box3& box, const Output& output) const {
        const auto runStage = [&](const SeparableFilter& filter, const Box3& out) {
            if (isNeeded(filter)) {
                patch = {applySeparable(context, patch.array, filter, {out.relativeTo(patch.box)}), out};
            }
        };
        runStage(smoothing_, smoothedBox(box));
        runStage(prefilter_, sampledBox(box));
        std::array<AxisSamples, 3> samples;
        for (const Axis axis : kAxes) {
            samples[axis].onGrid = from_[axis] == to_[axis];
            for (std::int64_t index = box[axis].begin; index < box[axis].end; ++index) {
                const auto [whole, fraction] = coordinate(axis, index);
                samples[axis].coordinates.push_back({whole - patch.box[axis].begin, fraction});
            }
        }
        return resampleAxes(context, patch.array, samples, interpolation_, output);
    }

    static bool isNeeded(const SeparableFilter& filter) { return product(filter.window) > 1; }

    /// (index + 0.5) * from / to - 0.5, in integers.
    Coordinate coordinate(Axis axis, std::int64_t index) const {
        const std::int64_t denominator = 2 * to_[axis];
        const std::int64_t onePast = (2 * index + 1) * from_[axis] + to_[axis];
        return {onePast / denominator - 1,
                static_cast<double>(onePast % denominator) / static_cast<double>(denominator)};
    }

    /// What sampling reads. Spline coefficients go on past the edge, so there this box does too.
    Box3 sampledBox(const Box3& box) const {
        Box3 taps;
        for (const Axis axis : kAxes) {
            taps[axis] = {
                coordinate(axis, box[axis].begin).firstTap(interpolation_),
                coordinate(axis, box[axis].end - 1).firstTap(interpolation_) + tapCount(interpolation_)};
            taps[axis] = from_[axis] == to_[axis] ? box[axis] : taps[axis];
        }
        return taps;
    }

    Box3 smoothedBox(const Box3& box) const { return readBy(sampledBox(box), prefilter_); }

    Box3 readBy(const Box3& box, const SeparableFilter& filter) const {
        return boxReadBy(windowsOver(box, filter.window), from_, BorderMode::Nearest);
    }

    Index3 from_;
    Index3 to_;
    Interpolation interpolation_;
    SeparableFilter smoothing_;
    SeparableFilter prefilter_;
};

VolumeInfo zoomedInfo(VolumeInfo info, const Vector3& factor) {
    Vector3 step{};
    for (const Axis axis : kAxes) {
        const auto length = static_cast<double>(info.shape.space[axis]);
        info.shape.space[axis] = std::llrint(length * factor[axis]);
        if (info.shape.space[axis] < 1) {
            throw UsageError("the factor leaves no voxel along " + axisName(axis) +
                             "; use a larger one there");
        }
        step[axis] = length / static_cast<double>(info.shape.space[axis]);
    }
    rescaleGrid(info, step);
    return info;
}

Task prepareZoom(const Arguments& arguments) {
    return zoomTask(arguments, arguments.factors("factor"));
}

}  // namespace

Parameter antialiasParameter() {
    return {.name = "antialias",
            .label = "Antialias",
            .help = "Smooths along axes that shrink. Never applies to nearest, or to labels.",
            .kind = ParameterKind::Flag,
            .defaultValue = "true",
            .advanced = true};
}

TiledTask zoomTask(const Arguments& arguments, const Vector3& factor) {
    const VolumeInfo& input = arguments.input();
    const Interpolation interpolation = interpolationOf(arguments);
    const bool copies = interpolation == Interpolation::Nearest;
    TiledTask task = taskOnSameGrid(arguments, copies ? input.dtype : interpolatedType(input.dtype));
    if (!copies) {
        Vector3 reach{};
        for (const Axis axis : kAxes) {
            reach[axis] = factor[axis] == 1 ? 0 : std::max(1.0, 1 / factor[axis]);
        }
        task.result.recorded = input.recorded.shrunk(reach);
        task.computesIntensities();
    }
    task.result = zoomedInfo(task.result, factor);
    const auto plan = std::make_shared<const Zoom>(input.shape.space, task.result.shape.space, interpolation,
                                                   arguments.flag("antialias"));
    task.inputBox = [plan](std::size_t, const Box3& box) { return plan->inputBox(box); };
    task.scratch = [plan, type = input.dtype](const Box3& box) {
        return withBothParts(plan->scratch(box), type, plan->inputBox(box), box);
    };
    task.run = [plan](Context& context, const Tile& tile) {
        return plan->run(context, tile.inputs[0], tile.box, tile.output());
    };
    return task;
}

DeviceArray zoom(Context& context, const DeviceArray& input, const Index3& size, Interpolation interpolation,
                 bool antialias, const Output& output) {
    if (!isValidShape({.space = size})) {
        throw UsageError("cannot zoom to " + formatSize(size) + " voxels");
    }
    return Zoom(input.size, size, interpolation, antialias)
        .run(context, {input, input.box()}, output.region.value_or(Box3::of(size)), output);
}

Operation zoomOperation() {
    return {.name = "zoom",
            .label = "Zoom",
            .family = "Transform",
            .help = "Resamples to more or fewer voxels. The specimen keeps its physical size.",
            .footprint = Footprint::Mapped,
            .parameters = {{.name = "factor",
                            .label = "Factor",
                            .help = "2 doubles the number of voxels along an axis, and 0.5 halves it.",
                            .kind = ParameterKind::Factors,
                            .defaultValue = "2",
                            .limits = {0.001, 1000},
                            .slider = {0.1, 4}},
                           interpolationParameter(),
                           antialiasParameter()},
            .prepare = prepareZoom,
            .knownAnswer = {"factor=2", known::ramp,
                            [](double z, double y, double x) {
                                return known::ramp(z / 2 - 0.25, y / 2 - 0.25, x / 2 - 0.25);
                            },
                            0.01},
            .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
