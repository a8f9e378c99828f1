#include "core/ops/segment/split.h"

#include "core/base/error.h"
#include "core/ops/measure/object_tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/distance.h"
#include "core/ops/segment/flood.h"
#include "core/ops/segment/flood_objects.h"
#include "core/ops/segment/host_labels.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

/// Turns `distances` into heights, and numbers their basins in the `labels` that are 0. Returns how many.
std::uint32_t floodBasins(Context& context, Volume& distances, double prominence, Volume& labels,
                          int connectivity) {
    std::ranges::transform(distances.voxels<float>(), distances.voxels<float>().begin(), std::negate());
    const std::uint32_t count = seedBasins(context, distances, prominence, labels, connectivity);
    flood(context, distances, labels, connectivity);
    return count;
}

/// Numbers labels in the order in which it meets them.
class FirstComeNumbers {
public:
    explicit FirstComeNumbers(std::size_t labels) : numbers_(labels + 1) {}

    void apply(Volume& labels) {
        renumber(labels.voxels<std::uint32_t>(), [&](std::uint32_t label) {
            return numbers_[label] != 0 ? numbers_[label] : numbers_[label] = ++count_;
        });
    }

private:
    std::vector<std::uint32_t> numbers_;
    std::uint32_t count_ = 0;
};

void splitInPieces(Sweep& sweep, double prominence, const Vector3& step, int connectivity) {
    const Store distances = sweep.makeStore(DType::Float32, sweep.box);
    distanceInPieces(sweep, DistanceTo::Zero, step, distances, 0.2);
    const Store labels =
        sweep.result.dtype() == DType::UInt32 ? sweep.result : sweep.makeStore(DType::UInt32, sweep.box);
    const std::vector<Box3> pieces = hostPieces(sweep);
    for (const Box3& piece : pieces) {
        labels.write(piece, std::vector<std::byte>(piece.voxels() * sizeof(std::uint32_t)));
    }
    std::uint32_t count = 0;
    const auto splitSome = [&](Volume& depths, Volume& own) {
        const std::uint32_t basins = floodBasins(sweep.context, depths, prominence, own, connectivity);
        renumber(own.voxels<std::uint32_t>(), [&](std::uint32_t basin) { return count + basin; });
        count += basins;
    };
    floodEachObject(sweep, sweep.inputs.front(), connectivity, distances, labels, splitSome, 0.7);
    FirstComeNumbers numbers(count);
    for (const Box3& piece : pieces) {
        Volume part = labels.read(piece);
        numbers.apply(part);
        saveResult(sweep, part, piece);
        sweep.advanceBy(piece, 10);
    }
}

Task prepareSplit(const Arguments& arguments) {
    const Index3& size = arguments.input().shape.space;
    requireFloodable(size);
    const Vector3 step = voxelSizeInUnits(arguments);
    const Axis finest = finestAxis(step, size);
    const double prominence = arguments.lengths("prominence")[finest] * step[finest];
    const int connectivity = connectivityOf(arguments);
    TiledTask task = wholeStackTask(
        arguments, DType::UInt32, Content::Labels,
        [=](Context& context, const std::vector<DeviceArray>& inputs) {
            return splitObjects(context, inputs.front(), prominence, step, connectivity);
        },
        distanceScratch);
    task.hostBytesPerVoxel = kFloodBytesPerVoxel;
    return sweptUnlessItFits(task,
                             [=](Sweep& sweep) { splitInPieces(sweep, prominence, step, connectivity); });
}

}  // namespace

DeviceArray splitObjects(Context& context, const DeviceArray& mask, double prominence, const Vector3& step,
                         int connectivity, const Output& output) {
    if (!(prominence >= 0)) {
        throw UsageError("a prominence must be at least 0");
    }
    Volume distances = downloaded(context, distanceTransform(context, mask, step));
    Volume labels(VolumeInfo::of({.space = mask.size}, DType::UInt32));
    std::ranges::transform(distances.voxels<float>(), labels.voxels<std::uint32_t>().begin(),
                           [](float distance) { return distance > 0 ? 0 : kOutsideFlood; });
    FirstComeNumbers(floodBasins(context, distances, prominence, labels, connectivity)).apply(labels);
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
