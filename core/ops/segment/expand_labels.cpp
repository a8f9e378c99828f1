#include "core/ops/segment/expand_labels.h"

#include "core/device/memory_pool.h"
#include "core/ops/engine/ball.h"
#include "core/ops/engine/rows.h"
#include "core/ops/segment/known_blocks.h"
#include "core/ops/segment/local_labels.h"

namespace voxkiln {
namespace {

/// The cost of one step along the finest axis. With the longest distance, sums still fit 64 bits.
constexpr double kCostOfStep = 0x1p36;
constexpr double kLongestExpansion = 4096;

double blocksExpandedByTwo(double z, double y, double x) {
    const auto beyond = [](double offset, double half) { return std::max(std::abs(offset) - half, 0.0); };
    const double distance = std::hypot(beyond(z - 4, 2), beyond(y - 6, 3), beyond(std::fmod(x, 10) - 4, 2));
    return distance < 2.1 ? std::floor(x / 10) + 1 : 0;
}

void tryExpanding(Context& context, const KernelSpec& kernel);

DeviceArray expandedLabels(Context& context, DeviceArray labels, const Box3& region, const Vector3& radii) {
    const double longest = std::ranges::max(radii);
    const auto limit = static_cast<std::uint64_t>(kCostOfStep * longest * longest * (1 + 2e-9));
    const Index3 reach = reachOfBall(radii);
    DeviceArray costs;
    for (const Axis axis : {kX, kY, kZ}) {
        Box3 kept = labels.box();
        kept[axis] = region[axis];
        Index3 along{};
        along[axis] = 1;
        const double weight =
            reach[axis] > 0 ? std::round(kCostOfStep * std::pow(longest / radii[axis], 2)) : 0;
        const DeviceArray nearest = context.memory().allocate(DType::UInt32, kept.size());
        const DeviceArray least =
            axis == kZ ? DeviceArray{} : context.memory().allocate(DType::UInt64, kept.size());
        context.kernels().run(
            {.file = "segment/expand_labels.cl",
             .name = "nearest_label",
             .group = {1, context.prefersVectors() ? 1 : 4, 32},
             .trial = tryExpanding},
            {kept.size(), 30 + 30 * static_cast<double>(reach[axis])},
            {labels, costs, labels.size, kept.begin(), along, KernelArgument::toInt(reach[axis]),
             static_cast<std::uint64_t>(weight), limit, nearest, least, kept.size()});
        labels = nearest;
        costs = least;
    }
    return labels;
}

void tryExpanding(Context& context, const KernelSpec& /*kernel*/) {
    const Specimen in(context, DType::UInt32, {8, 11, 50}, known::byIndex(known::numberedBlocks));
    expectVoxels(context, expandedLabels(context, in.array, in.array.box(), {2, 2, 2}),
                 known::byIndex(blocksExpandedByTwo));
}

Task prepareExpandLabels(const Arguments& arguments) {
    const Vector3 radii = arguments.lengths("distance");
    TiledTask task =
        localLabelTask(arguments, {Content::Labels, reachOfBall(radii), 2,
                                   [radii](Context& context, const DeviceArray& labels, const Box3& region) {
                                       return expandedLabels(context, labels, region, radii);
                                   }});
    task.scratch = [others = task.scratch, inputBox = task.inputBox](const Box3& box) {
        Scratch sizes = others(box);
        sizes.insert(sizes.end(), 2, inputBox(0, box).voxels() * sizeof(std::uint64_t));
        return sizes;
    };
    return task;
}

}  // namespace

Operation expandLabelsOperation() {
    return {.name = "expand_labels",
            .label = "Expand labels",
            .family = "Segment",
            .help = "Grows each object into the background, until it meets another. Turns nuclei into cells.",
            .parameters = {{.name = "distance",
                            .label = "Distance",
                            .help = "How far objects grow. In micrometres, it is as far along every axis.",
                            .kind = ParameterKind::Lengths,
                            .defaultValue = "1",
                            .limits = {0, kLongestExpansion},
                            .slider = {0, 30}}},
            .prepare = prepareExpandLabels,
            .knownAnswer = {"distance=2", known::numberedBlocks, blocksExpandedByTwo}};
}

}  // namespace voxkiln
