#include "core/ops/segment/object_thresholds.h"

#include <bit>

#include "core/base/text.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/region.h"
#include "core/ops/objects/histograms.h"
#include "core/ops/objects/labels.h"
#include "core/ops/objects/tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"
#include "core/ops/segment/label.h"
#include "core/ops/segment/threshold.h"

namespace voxkiln {
namespace {

Store connectedToBright(Sweep& sweep, double low, double high, int connectivity) {
    sweep.passes = 4;
    const Field voxels = Field::of(sweep, sweep.inputs.front());
    const auto dim = [&](const Box3& box) {
        DeviceArray mask = threshold(sweep.context, voxels.load(box), low);
        clearUnrecorded(sweep.context, {mask, box}, {*sweep.recorded, sweep.frame});
        return mask;
    };
    const Field objects =
        Field::of(sweep, labelled(sweep, {DType::UInt8, dim, voxels.arrays + 1}, connectivity));
    const std::vector<std::uint32_t> bright =
        allLabels(sweep, within(sweep, objects, above(sweep, voxels, high)));
    return stored(sweep, mapped(sweep, objects, [&](std::uint32_t label) {
                      return std::ranges::binary_search(bright, label) ? 1U : 0U;
                  }));
}

Task prepareHysteresis(const Arguments& arguments) {
    const double low = arguments.number("low");
    const double high = arguments.number("high");
    if (low > high) {
        throw UsageError("low= is above high=; swap them");
    }
    const auto sweep = [=, connectivity = connectivityOf(arguments)](Sweep& over) {
        return connectedToBright(over, low, high, connectivity);
    };
    return wholeStackTask(arguments, {{}, DType::UInt8, Content::Mask, 4, sweep});
}

/// As for a whole stack: a bin for each integer, and 256 for floats.
ObjectBins binsForThreshold(const Summary& values, DType dtype) {
    const double span = values.maximum - values.minimum;
    if (!(span > 0 && span < highestValue(DType::Float32))) {
        return {};
    }
    ObjectBins bins = ObjectBins::ofKeys(keyOf(values.minimum, dtype), keyOf(values.maximum, dtype), 20);
    bins.binsPerValue = isInteger(dtype) ? 0 : static_cast<float>(256 / span);
    return bins;
}

/// NaN for an object of one value, of which nothing stands out.
double thresholdOfObject(const ObjectBins& bins, const SparseHistogram& counts, DType dtype) {
    Histogram histogram;
    for (const auto& [bin, count] : counts) {
        histogram.counts.push_back(count);
        histogram.values.push_back(
            isInteger(dtype)
                ? valueOfKey(std::min(bins.lowest + (std::uint64_t{bin + 1} << bins.shift) - 1, bins.highest),
                             dtype)
                : valueOfKey(bins.lowest, dtype) + (bin + 0.5) / bins.binsPerValue);
    }
    return otsuThreshold(histogram);
}

Store brightPartsOfObjects(Sweep& sweep) {
    sweep.passes = 2;
    const Field labels = labelsOf(sweep, sweep.inputs[0]);
    const Field values = Field::of(sweep, sweep.inputs[1]);
    std::vector<std::uint32_t> sorted;
    std::vector<ObjectBins> bins;
    forEachObject(sweep, labels, {{values}}, [&](const TalliedObject& object) {
        sorted.push_back(object.label);
        bins.push_back(binsForThreshold(object.values.front(), values.dtype));
    });
    const std::vector<Box3> pieces = sweep.pieces(labels.arrays + values.arrays);
    const std::vector<SparseHistogram> histograms =
        histogramsOfObjects({sweep, pieces, labels, values, sorted}, bins);
    std::vector<float> limits;
    for (std::size_t object = 0; object < bins.size(); ++object) {
        limits.push_back(
            static_cast<float>(thresholdOfObject(bins[object], histograms[object], values.dtype)));
    }
    const auto limitOf = [&](std::uint32_t label) {
        return std::bit_cast<std::uint32_t>(limits[std::ranges::lower_bound(sorted, label) - sorted.begin()]);
    };
    return stored(sweep, within(sweep, labels,
                                Field::ofFormula(sweep, "a > b",
                                                 {values, mapped(sweep, labels, limitOf, DType::Float32)}, {},
                                                 DType::UInt32)));
}

Task prepareThresholdObjects(const Arguments& arguments) {
    Task task =
        wholeStackTask(arguments, {.takes = Content::Labels, .arrays = 3, .sweep = brightPartsOfObjects});
    task.precision = Precision::Float32;
    return task;
}

}  // namespace

Operation hysteresisOperation() {
    return {.name = "hysteresis",
            .label = "Hysteresis threshold",
            .family = "Segment",
            .help = "Makes a mask of what is bright, and of the dim voxels that are connected to it.",
            .footprint = Footprint::Whole,
            .parameters = {{.name = "low",
                            .label = "Low",
                            .help = "Objects reach as far as voxels are above this.",
                            .required = true,
                            .isIntensity = true},
                           {.name = "high",
                            .label = "High",
                            .help = "An object counts if one of its voxels is above this.",
                            .required = true,
                            .isIntensity = true},
                           connectivityParameter("1")},
            .prepare = prepareHysteresis,
            .knownAnswer = {
                "low=0 high=10",
                [](double z, double y, double x) {
                    return known::depthInBlock(z, y, x) * known::numberedBlocks(z, y, x);
                },
                [](double z, double y, double x) { return known::numberedBlocks(z, y, x) > 3 ? 1.0 : 0; }}};
}

Operation thresholdObjectsOperation() {
    return {.name = "threshold_objects",
            .label = "Threshold each object",
            .family = "Segment",
            .help =
                "Keeps the bright part of each labelled object, by Otsu's method on that object alone. The "
                "parts keep its number.",
            .footprint = Footprint::Whole,
            .parameters = {{.name = "intensity",
                            .label = "Intensities from",
                            .help = "The source, an earlier step or a file.",
                            .kind = ParameterKind::Input,
                            .defaultValue = "source",
                            .isPaired = true}},
            .prepare = prepareThresholdObjects,
            .knownAnswer = {"",
                            [](double z, double y, double x) {
                                return std::min(known::depthInBlock(z, y, x), 2.0) *
                                       known::numberedBlocks(z, y, x);
                            },
                            [](double z, double y, double x) {
                                return known::depthInBlock(z, y, x) > 1 ? known::numberedBlocks(z, y, x) : 0;
                            },
                            0,
                            {"label"}}};
}

}  // namespace voxkiln
