#include "core/ops/segment/split.h"

#include "core/base/error.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/distance.h"
#include "core/ops/segment/flood.h"
#include "core/ops/segment/host_labels.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

Task prepareSplit(const Arguments& arguments) {
    const Index3& size = arguments.input().shape.space;
    requireFloodable(size);
    const Vector3 step = voxelSizeInUnits(arguments);
    const Axis finest = finestAxis(step, size);
    const double prominence = arguments.lengths("prominence")[finest] * step[finest];
    Task task = wholeStackTask(
        arguments, DType::UInt32, Content::Labels,
        [=, connectivity = connectivityOf(arguments)](Context& context,
                                                      const std::vector<DeviceArray>& inputs) {
            return splitObjects(context, inputs.front(), prominence, step, connectivity);
        },
        distanceScratch);
    task.hostBytesPerVoxel = kFloodBytesPerVoxel;
    return task;
}

}  // namespace

DeviceArray splitObjects(Context& context, const DeviceArray& mask, double prominence, const Vector3& step,
                         int connectivity, const Output& output) {
    if (!(prominence >= 0)) {
        throw UsageError("a prominence must be at least 0");
    }
    Volume heights = downloaded(context, distanceTransform(context, mask, step));
    Volume labels(VolumeInfo::of({.space = mask.size}, DType::UInt32));
    const std::span height = heights.voxels<float>();
    const std::span label = labels.voxels<std::uint32_t>();
    for (std::size_t voxel = 0; voxel < label.size(); ++voxel) {
        label[voxel] = height[voxel] > 0 ? 0 : kOutsideFlood;
        height[voxel] = -height[voxel];
    }
    const std::size_t seeds = seedBasins(context, heights, prominence, labels, connectivity);
    flood(context, heights, labels, connectivity);
    std::vector<std::uint32_t> numbers(seeds + 1);
    std::uint32_t count = 0;
    renumber(label, [&](std::uint32_t seed) {
        return numbers[seed] != 0 ? numbers[seed] : numbers[seed] = ++count;
    });
    return shapedAs(context, uploaded(context, labels), output);
}

Operation splitOperation() {
    Parameter connectivity = connectivityParameter("3");
    connectivity.advanced = true;
    return {
        .name = "split",
        .label = "Split and label objects",
        .family = "Segment",
        .help = "Gives each object of a mask its own number, and cuts touching objects apart at their necks.",
        .footprint = Footprint::Whole,
        .parameters =
            {{.name = "prominence",
              .label = "Prominence",
              .help = "A neck is cut if its radius is smaller by more than this than that of the parts on "
                      "both sides. Less splits more. In voxels, it counts the finest axis.",
              .kind = ParameterKind::Lengths,
              .defaultValue = "1",
              .limits = {0, 1e6},
              .slider = {0, 10}},
             connectivity},
        .prepare = prepareSplit,
        .knownAnswer = {"prominence=1", known::blocks, known::numberedBlocks}};
}

}  // namespace voxkiln
