#include "core/ops/segment/split.h"

#include "core/ops/objects/labels.h"
#include "core/ops/objects/tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/distance.h"
#include "core/ops/segment/known_blocks.h"
#include "core/ops/segment/threshold.h"

namespace voxkiln {
namespace {

Store splitAtNecks(Sweep& sweep, double prominence, const Vector3& step, int connectivity) {
    // Keeps float32's rounding from deciding for a neck that is exactly the prominence below.
    constexpr double kRounding = 1e-6;
    sweep.passes = 7;
    const Field distances =
        Field::of(sweep, distancesIn(sweep, Field::of(sweep, sweep.inputs.front()), DistanceTo::Zero, step));
    Store ids = stored(sweep, above(sweep, distances, 0));
    const Basins basins = findBasins(sweep, {distances, connectivity}, ids);
    numberBasins(sweep, ids, mergeBasins(basins, [&](std::uint32_t, std::uint32_t lower, double saddle) {
                     return basins.peakOf(lower).height * (1 - kRounding) - prominence > saddle;
                 }));
    return ids;
}

Task prepareSplit(const Arguments& arguments) {
    const Vector3 step = voxelSizeInUnits(arguments);
    const Axis finest = finestAxis(step, arguments.input().shape.space);
    const double prominence = arguments.lengths("prominence")[finest] * step[finest];
    const auto sweep = [=, connectivity = connectivityOf(arguments)](Sweep& over) {
        return splitAtNecks(over, prominence, step, connectivity);
    };
    return wholeStackTask(arguments, {.takes = Content::Mask, .arrays = 3, .sweep = sweep});
}

}  // namespace

void numberBasins(const Sweep& sweep, const Store& ids, DisjointSets sets) {
    const Field basins = Field::of(sweep, ids);
    std::vector<std::pair<std::int64_t, std::uint32_t>> starts;
    forEachObject(sweep, basins, {}, [&](const TalliedObject& basin) {
        starts.emplace_back(
            offsetOf(Box3::at(basin.firstVoxel, {}).relativeTo(sweep.box).begin(), sweep.box.size()),
            basin.label);
    });
    std::ranges::sort(starts);
    std::vector<std::uint32_t> numbers(sets.size());
    std::uint32_t count = 0;
    for (const auto& [start, basin] : starts) {
        std::uint32_t& number = numbers[sets.rootOf(basin)];
        number = number == 0 ? ++count : number;
    }
    saveField(sweep, mapped(sweep, basins, [&](std::uint32_t basin) { return numbers[sets.rootOf(basin)]; }),
              ids);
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
        .parameters = {{.name = "prominence",
                        .label = "Prominence",
                        .help = "How much narrower, in radius, a neck must be than the parts on both sides "
                                "before it is cut. Less splits more. A number of voxels means pixels, "
                                "whatever the distance between the planes.",
                        .kind = ParameterKind::Lengths,
                        .defaultValue = "1",
                        .limits = {0, 1e6},
                        .slider = {0, 10}},
                       connectivity},
        .prepare = prepareSplit,
        .knownAnswer = {"prominence=1", known::blocks, known::numberedBlocks}};
}

}  // namespace voxkiln
