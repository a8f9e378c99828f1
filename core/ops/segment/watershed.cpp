#include "core/ops/segment/watershed.h"

#include <bit>

#include "core/ops/objects/basins.h"
#include "core/ops/objects/labels.h"
#include "core/ops/objects/plateaus.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

// The engine climbs, so a flood here comes from above.

bool hasSeed(const Basins& basins, std::uint32_t root) {
    return root < basins.firstPeak;
}

/// For each basin, the height at which the flood from the seeds reaches it.
std::vector<float> floodLevels(const Basins& basins) {
    std::vector<float> levels(basins.ids(), -HUGE_VALF);
    std::fill_n(levels.begin(), basins.firstPeak, HUGE_VALF);
    DisjointSets sets(basins.ids());
    std::vector<Basins::Saddle> joins;
    for (const Basins::Saddle& saddle : basins.saddles) {
        const auto [root, other] = std::minmax({sets.rootOf(saddle.a), sets.rootOf(saddle.b)});
        if (!hasSeed(basins, other)) {
            sets.unite(root, other);
            joins.push_back({saddle.height, root, other});
        }
    }
    std::for_each(joins.rbegin(), joins.rend(), [&](const auto& join) {
        levels[join.b] = hasSeed(basins, join.a) ? join.height : levels[join.a];
    });
    return levels;
}

/// The reconstruction: hills without a seed are cut off at their pass.
Field withoutLakes(const Sweep& sweep, const Field& heights, const Field& seedIds, std::uint32_t firstPeak,
                   int connectivity) {
    const Store ids = stored(sweep, seedIds);
    const std::vector<float> levels = floodLevels(findBasins(sweep, {heights, connectivity}, ids, firstPeak));
    const auto levelOf = [&](std::uint32_t id) { return std::bit_cast<std::uint32_t>(levels[id]); };
    return Field::of(sweep, stored(sweep, Field::ofFormula(sweep, "min(a, b)",
                                                           {heights, mapped(sweep, Field::of(sweep, ids),
                                                                            levelOf, DType::Float32)})));
}

// Steepest ascent alone would send a voxel towards a hill that is flooded late. On the reconstruction it
// follows the neighbour that is flooded first, as a queue would.
Store floodFromSeeds(Sweep& sweep, double sign, int connectivity) {
    sweep.passes = 12;
    const Field raw = Field::of(sweep, sweep.inputs[0]);
    const Field inside =
        sweep.inputs.size() > 2
            ? Field::ofFormula(sweep, "a != 0", {Field::of(sweep, sweep.inputs[2])}, {}, DType::UInt32)
            : Field::ofFormula(sweep, "1", {}, {}, DType::UInt32);
    const Field heights = Field::of(
        sweep,
        stored(sweep, Field::ofFormula(sweep, "where(b, where(a * p > q, min(a * p, -q) + r, q), s)",
                                       {raw, inside}, {sign, lowestValue(DType::Float32), 0, -HUGE_VAL})));
    const Field seeds = labelsOf(sweep, sweep.inputs[1]);
    const std::vector<std::uint32_t> labels = allLabels(sweep, seeds);
    const auto firstPeak = static_cast<std::uint32_t>(kFirstBasin + labels.size());
    const Field seedIds =
        overlaid(sweep, within(sweep, keeping(sweep, seeds, labels, kFirstBasin), inside), inside);

    const Field levels = withoutLakes(sweep, heights, seedIds, firstPeak, connectivity);
    Store ids = stored(sweep, seedIds);
    const Field depths =
        Field::of(sweep, plateauDepths(sweep, levels, heights, Field::of(sweep, ids), connectivity));
    DisjointSets sets =
        mergeBasins(findBasins(sweep, {levels, connectivity, depths}, ids, firstPeak),
                    [&](std::uint32_t, std::uint32_t lower, double) { return lower < firstPeak; });
    const auto labelOf = [&](std::uint32_t id) {
        return sets.rootOf(id) < firstPeak ? labels[sets.rootOf(id) - kFirstBasin] : 0;
    };
    saveField(sweep, mapped(sweep, Field::of(sweep, ids), labelOf), ids);
    return ids;
}

Task prepareWatershed(const Arguments& arguments) {
    const auto sweep = [sign = arguments.flag("invert") ? 1.0 : -1.0,
                        connectivity = connectivityOf(arguments),
                        checkSeeds = expectContent(arguments, Content::Labels, 1)](Sweep& over) {
        checkSeeds(over);
        return floodFromSeeds(over, sign, connectivity);
    };
    Task task = wholeStackTask(arguments, {.arrays = 6, .sweep = sweep});
    task.precision = Precision::Float32;
    return task;
}

}  // namespace

Operation watershedOperation() {
    return {
        .name = "watershed",
        .label = "Watershed from seeds",
        .family = "Segment",
        .help = "Grows labelled seeds through the image, from dark to bright, until they meet.",
        .footprint = Footprint::Whole,
        .parameters = {{.name = "seeds",
                        .label = "Seeds",
                        .help = "The labels to grow: an earlier step or a file.",
                        .kind = ParameterKind::Input,
                        .required = true,
                        .isPaired = true},
                       {.name = "mask",
                        .label = "Mask",
                        .help = "Labels stay where this is not 0. If it is not given, they fill the stack.",
                        .kind = ParameterKind::Input,
                        .isPaired = true},
                       {.name = "invert",
                        .label = "Bright first",
                        .help = "Grows from bright to dark, as suits bright objects or a distance map.",
                        .kind = ParameterKind::Flag,
                        .defaultValue = "false"},
                       connectivityParameter("1")},
        .prepare = prepareWatershed,
        .knownAnswer = {.settings = "input=depth seeds=cores mask=source invert=true",
                        .input = known::blocks,
                        .result = known::numberedBlocks,
                        .before = {"distance id=depth", "threshold value=2.5", "label id=cores"}}};
}

}  // namespace voxkiln
