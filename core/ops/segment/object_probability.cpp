#include "core/ops/segment/object_probability.h"

#include <bit>
#include <unordered_map>

#include "core/ops/objects/labels.h"
#include "core/ops/objects/tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/distance.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

Store depthsOverDeepest(Sweep& sweep, const Vector3& step) {
    sweep.passes = 4;
    const Field labels = labelsOf(sweep, sweep.inputs.front());
    Store store = distancesIn(sweep, labels, DistanceTo::OtherLabels, step);
    const Field distances = Field::of(sweep, store);
    std::unordered_map<std::uint32_t, float> deepest;
    forEachObject(sweep, labels, {{distances}}, [&](const TalliedObject& object) {
        deepest[object.label] = static_cast<float>(object.values.front().maximum);
    });
    const auto depthOf = [&](std::uint32_t label) { return std::bit_cast<std::uint32_t>(deepest.at(label)); };
    // A device need not divide exactly, and an object that fills the stack is infinitely deep everywhere.
    saveField(sweep,
              Field::ofFormula(sweep, "where(b == 0, 0, where(a == b, 1, a / b))",
                               {distances, mapped(sweep, labels, depthOf, DType::Float32)}),
              store);
    return store;
}

Task prepareObjectProbability(const Arguments& arguments) {
    tellAboutUnits(arguments);
    const auto sweep = [step = voxelSizeInUnits(arguments)](Sweep& over) {
        return depthsOverDeepest(over, step);
    };
    return wholeStackTask(arguments, {Content::Labels, DType::Float32, Content::Intensity, 3, sweep});
}

}  // namespace

Operation objectProbabilityOperation() {
    return {
        .name = "object_probability",
        .label = "Object probability (StarDist)",
        .family = "Segment",
        .help =
            "Each voxel of a labelled object becomes its distance to the outside of that object, scaled so "
            "that the deepest is 1.",
        .footprint = Footprint::Whole,
        .parameters = {unitsParameter("The unit in which distances are compared.")},
        .prepare = prepareObjectProbability,
        .knownAnswer = {"", known::numberedBlocks,
                        [](double z, double y, double x) { return known::depthInBlock(z, y, x) / 3; }, 1e-6}};
}

}  // namespace voxkiln
