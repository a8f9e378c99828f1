#include "core/ops/segment/threshold.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ops/composition.h"
#include "core/ops/engine/elementwise.h"
#include "core/ops/engine/keys.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/segment/threshold_methods.h"

namespace voxkiln {
namespace {

/// The first and the last key above `value`. The first is the greater if there are none.
std::pair<std::uint64_t, std::uint64_t> keysAbove(double value, DType dtype) {
    const double top = isInteger(dtype) ? highestValue(dtype) : std::numeric_limits<double>::infinity();
    if (!(value < top)) {
        return {1, 0};
    }
    if (value < lowestValue(dtype)) {
        return {keyOf(lowestValue(dtype), dtype), keyOf(top, dtype)};
    }
    // For float32 the value is rounded first, so that a voxel of 0.1 is not above a typed 0.1.
    const double limit = std::min(isInteger(dtype) ? std::floor(value) : value, highestValue(dtype));
    const bool isZero = valueOfKey(keyOf(limit, dtype), dtype) == 0;
    return {keyOf(isZero ? 0 : limit, dtype) + 1, keyOf(top, dtype)};
}

Composition aboveSurroundings(Composition steps, const Vector3& sigma, double offset) {
    steps.formula("a - b > p", {0, steps.averageOfRecorded(0, gaussianFilter(sigma, 4, {}))},
                  std::array<double, 4>{offset});
    return steps;
}

double thresholdByMethod(Context& context, const std::string& method, DType dtype, const Scan& scan) {
    if (method == "li") {
        return liThreshold(context, dtype, scan);
    }
    const auto choose = method == "yen"        ? yenThreshold
                        : method == "triangle" ? triangleThreshold
                                               : otsuThreshold;
    return choose(histogram(context, dtype, scan));
}

TiledTask thresholdTask(const Arguments& arguments) {
    if (!arguments.has("value") && arguments.text("method") == "local") {
        return aboveSurroundings(Composition(arguments.inputs(), BorderMode::Reflect),
                                 arguments.lengths("sigma"), arguments.number("offset"))
            .task(arguments.resultType(DType::UInt8));
    }
    TiledTask task = taskOnSameGrid(arguments, DType::UInt8);
    if (arguments.has("value")) {
        task.run = [value = arguments.number("value")](Context& context, const Tile& tile) {
            return threshold(context, tile.input(), value, tile.output());
        };
        return task;
    }
    const auto measure = [dtype = arguments.input().dtype, method = arguments.text("method")](
                             Context& context, const std::vector<Scan>& scans) {
        return Table{{"threshold"}, {{thresholdByMethod(context, method, dtype, scans[0])}}};
    };
    task.measurement = {Measurement::Scanned{measure}, arguments.choice<Scope>("scope"),
                        Measurement::asSetting("value")};
    task.run = [](Context& context, const Tile& tile) {
        return threshold(context, tile.input(), tile.measuredValue(), tile.output());
    };
    return task;
}

Task prepareThreshold(const Arguments& arguments) {
    TiledTask task = thresholdTask(arguments);
    task.result.content = Content::Mask;
    clearOutsideRecorded(task);
    return task;
}

}  // namespace

DeviceArray threshold(Context& context, const DeviceArray& input, double value, const Output& output) {
    const auto [first, last] = keysAbove(value, input.dtype);
    return applyMap(context, input, {"MAP_KEY_BETWEEN", DType::UInt8, first, last}, output);
}

Field above(const Sweep& sweep, const Field& input, double value) {
    return Field::ofFunction(input, DType::UInt32,
                             [&context = sweep.context, value](const DeviceArray& voxels) {
                                 return threshold(context, voxels, value, {.dtype = DType::UInt32});
                             });
}

double otsuThreshold(const Histogram& histogram) {
    if (histogram.values.empty()) {
        return std::nan("");
    }
    // In units of the first bin's width, so that nothing can overflow.
    const std::vector<double>& values = histogram.values;
    const auto placeOf = [&](std::size_t bin) {
        return bin == 0 ? 0 : (values[bin] / 2 - values[0] / 2) / (values[1] / 2 - values[0] / 2);
    };
    double count = 0;
    double moment = 0;
    for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
        count += static_cast<double>(histogram.counts[bin]);
        moment += static_cast<double>(histogram.counts[bin]) * placeOf(bin);
    }
    double countBelow = 0;
    double momentBelow = 0;
    double bestSeparation = 0;
    std::size_t best = 0;
    for (std::size_t bin = 0; bin + 1 < histogram.counts.size(); ++bin) {
        countBelow += static_cast<double>(histogram.counts[bin]);
        momentBelow += static_cast<double>(histogram.counts[bin]) * placeOf(bin);
        const double gap = (moment - momentBelow) / (count - countBelow) - momentBelow / countBelow;
        const double separation = countBelow * (count - countBelow) * gap * gap;
        if (separation > bestSeparation) {
            bestSeparation = separation;
            best = bin;
        }
    }
    return values[best];
}

Operation thresholdOperation() {
    Parameter scope = scopeParameter();
    scope.onlyWith = "value=";
    Parameter sigma =
        proportional(sigmaParameter("How far the surroundings reach: about the width of an object.", "10"));
    sigma.slider.high = 50;
    sigma.onlyWith = "method=local";
    return {.name = "threshold",
            .label = "Threshold",
            .family = "Segment",
            .help = "Makes a mask: 1 where a voxel is above the threshold, 0 elsewhere.",
            .footprint = Footprint::Measured,
            .parameters =
                {{.name = "value",
                  .label = "Value",
                  .help = "A fixed threshold. If it is not given, the method finds one.",
                  .isIntensity = true},
                 {.name = "method",
                  .label = "Method",
                  .help = "Otsu's method picks the value that best separates dark from bright voxels. The "
                          "local one compares each voxel with its surroundings, so it finds dim objects too. "
                          "Li's keeps more of what is dim. Yen's and the triangle suit a few objects on much "
                          "background.",
                  .kind = ParameterKind::Choice,
                  .defaultValue = "otsu",
                  .choices = {"otsu", "local", "li", "yen", "triangle"},
                  .onlyWith = "value="},
                 sigma,
                 {.name = "offset",
                  .label = "Offset",
                  .help = "How far a voxel must be above its surroundings. Set it above the noise.",
                  .defaultValue = "0",
                  .limits = {-1e38, 1e38},
                  .isIntensity = true,
                  .isDifference = true,
                  .onlyWith = "method=local"},
                 scope},
            .prepare = prepareThreshold,
            .knownAnswer = {"method=otsu", known::ramp, [](double z, double y, double x) {
                                return known::ramp(z, y, x) >= known::kVoxels / 2 ? 1.0 : 0.0;
                            }}};
}

}  // namespace voxkiln
