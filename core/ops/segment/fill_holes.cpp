#include "core/ops/segment/fill_holes.h"

#include <unordered_map>

#include "core/ops/objects/labels.h"
#include "core/ops/objects/tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"
#include "core/ops/segment/label.h"

namespace voxkiln {
namespace {

Store withHolesFilled(Sweep& sweep) {
    sweep.passes = 5;
    const Field objects = labelsOf(sweep, sweep.inputs.front());
    Store store = labelled(sweep, Field::ofFormula(sweep, "a == 0", {objects}, {}, DType::UInt8), 1);
    const Field gaps = Field::of(sweep, store);
    std::vector<std::uint32_t> enclosed;
    forEachObject(sweep, gaps, {}, [&](const TalliedObject& gap) {
        if (!gap.touchesEdgeOf(sweep.box, sweep.box.size())) {
            enclosed.push_back(gap.label);
        }
    });
    const Field holes = keeping(sweep, gaps, std::move(enclosed), 0);
    // A gap between several objects is no hole in any of them, and gets 0.
    std::unordered_map<std::uint32_t, std::uint32_t> around;
    for (const Box3& piece : sweep.pieces(holes.arrays + objects.arrays)) {
        const Box3 wider = sweep.withHalo(piece);
        const Patch own{holes.load(piece), piece};
        const DeviceArray beside = objects.load(wider);
        for (const Index3& offset : neighbourOffsets(1)) {
            countOverlaps(sweep.context, own, {beside, wider.relativeTo(Box3::at(offset, {}))}, 0,
                          [&](const NumberedPair& pair) {
                              std::uint32_t& object = around.try_emplace(pair.a, pair.b).first->second;
                              object = object == pair.b ? object : 0;
                          });
        }
        sweep.advanceBy(piece);
    }
    const auto fillingOf = [&](std::uint32_t gap) { return around.contains(gap) ? around[gap] : 0; };
    saveField(sweep, overlaid(sweep, objects, mapped(sweep, gaps, fillingOf)), store);
    return store;
}

Task prepareFillHoles(const Arguments& arguments) {
    const bool hasLabels = arguments.content() == Content::Labels;
    return wholeStackTask(arguments, {hasLabels ? Content::Labels : Content::Mask, arguments.input().dtype,
                                      arguments.content(), 4, withHolesFilled});
}

}  // namespace

Operation fillHolesOperation() {
    return {
        .name = "fill_holes",
        .label = "Fill holes",
        .family = "Segment",
        .help = "Fills the background that one object of a mask or of labels encloses, such as a nucleolus.",
        .footprint = Footprint::Whole,
        .prepare = prepareFillHoles,
        .knownAnswer = {"",
                        [](double z, double y, double x) {
                            return known::depthInBlock(z, y, x) == 1 ? known::numberedBlocks(z, y, x) : 0;
                        },
                        known::numberedBlocks}};
}

}  // namespace voxkiln
