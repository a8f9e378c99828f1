#include "core/ops/segment/maxima.h"

#include <bit>

#include "core/ops/engine/region.h"
#include "core/ops/objects/labels.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"
#include "core/ops/segment/split.h"
#include "core/ops/segment/threshold.h"

namespace voxkiln {
namespace {

Store markMaxima(Sweep& sweep, double prominence, double least, int connectivity) {
    // Keeps float32's rounding from deciding for a peak of exactly that prominence.
    constexpr double kRounding = 1e-6;
    sweep.passes = 8;
    const Field voxels = Field::of(sweep, sweep.inputs.front());
    const Field recorded{DType::Float32,
                         [&](const Box3& box) {
                             return withGapsAsNan(sweep.context, {voxels.load(box), box}, box,
                                                  {*sweep.recorded, sweep.frame})
                                 .array;
                         },
                         voxels.arrays + 1};
    const Field heights = Field::of(
        sweep, stored(sweep, Field::ofFormula(sweep, "where(a > p, a + q, p)", {recorded}, {-HUGE_VAL, 0})));
    Store ids = stored(sweep, above(sweep, heights, -HUGE_VAL));
    const Basins basins = findBasins(sweep, {heights, connectivity}, ids);
    DisjointSets sets = mergeBasins(basins, [&](std::uint32_t, std::uint32_t lower, double saddle) {
        const double peak = basins.peakOf(lower).height;
        return peak > saddle && peak - saddle >= prominence * (1 - kRounding);
    });
    std::vector<float> highest(basins.ids(), -HUGE_VALF);
    for (std::uint32_t id = basins.firstPeak; id < basins.ids(); ++id) {
        highest[sets.rootOf(id)] = std::max(highest[sets.rootOf(id)], basins.peakOf(id).height);
    }
    // The highest peak has no pass to a higher one, so it must rise above the lowest voxel.
    const double lowest =
        finiteRange(sweep.context, sweep.inputs.front().dtype(), sweep.scan(sweep.inputs.front()))
            .value_or(std::pair(0.0, 0.0))
            .first;
    const auto topOf = [&](std::uint32_t id) {
        const float top = highest[sets.rootOf(id)];
        const bool counts = top > least && top > lowest && top - lowest >= prominence * (1 - kRounding);
        return std::bit_cast<std::uint32_t>(counts ? top : std::nanf(""));
    };
    const Field own = Field::of(sweep, ids);
    const Field isTop = Field::ofFormula(
        sweep, "a == b", {heights, mapped(sweep, own, topOf, DType::Float32)}, {}, DType::UInt32);
    saveField(sweep, within(sweep, own, isTop), ids);
    numberBasins(sweep, ids, std::move(sets));
    return ids;
}

Task prepareMaxima(const Arguments& arguments) {
    const auto sweep = [prominence = arguments.number("prominence"),
                        least = arguments.has("above") ? arguments.number("above") : -HUGE_VAL,
                        connectivity = connectivityOf(arguments)](Sweep& over) {
        return markMaxima(over, prominence, least, connectivity);
    };
    Task task = wholeStackTask(arguments, {.arrays = 4, .sweep = sweep});
    task.precision = Precision::Float32;
    return task;
}

}  // namespace

Operation maximaOperation() {
    Parameter connectivity = connectivityParameter("3");
    connectivity.advanced = true;
    return {.name = "maxima",
            .label = "Find maxima",
            .family = "Segment",
            .help = "Numbers the top of each bright hill, as seeds for watershed. All else becomes 0.",
            .footprint = Footprint::Whole,
            .parameters = {{.name = "prominence",
                            .label = "Prominence",
                            .help = "How far the brightness must fall between a peak and a brighter one for "
                                    "both to count. Set it above the noise.",
                            .defaultValue = "0",
                            .limits = {0, 1e38},
                            .isIntensity = true,
                            .isDifference = true},
                           {.name = "above",
                            .label = "Above",
                            .help = "Tops that are no brighter than this are left out.",
                            .isIntensity = true},
                           connectivity},
            .prepare = prepareMaxima,
            .knownAnswer = {"prominence=1", known::depthInBlock, [](double z, double y, double x) {
                                return known::depthInBlock(z, y, x) == 3 ? known::numberedBlocks(z, y, x) : 0;
                            }}};
}

}  // namespace voxkiln
