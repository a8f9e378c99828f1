#include "core/ops/arithmetic/normalize.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/declare.h"
#include "core/ops/engine/distribution.h"
#include "core/ops/engine/formula_map.h"

namespace voxkiln {
namespace {

Parameter percentParameter(const std::string& name, const std::string& label, const std::string& becomes,
                           const std::string& value, const Interval& slider) {
    return {.name = name,
            .label = label,
            .help = "The percentile that becomes " + becomes + ".",
            .defaultValue = value,
            .limits = {0, 100},
            .slider = slider};
}

/// What `rescale` computes, term for term.
std::string rescalingFormula(double low, double high, bool clips) {
    const auto number = [](double value) { return "(" + formatNumber(static_cast<float>(value)) + ")"; };
    const std::string formula = "(a - " + number(low) + " - " + number(low - static_cast<float>(low)) +
                                ") / " + number(high == low ? 1 : high - low);
    return clips ? "clip(" + formula + ", 0, 1)" : formula;
}

Task prepareNormalize(const Arguments& arguments) {
    const std::vector percents{arguments.number("low"), arguments.number("high")};
    if (percents[0] >= percents[1]) {
        throw UsageError("low= must be below high=");
    }
    TiledTask task = taskOnSameGrid(arguments, DType::Float32);
    task.computesIntensities();
    const auto measure = [percents, dtype = arguments.input().dtype](Context& context,
                                                                     const std::vector<Scan>& scans) {
        const std::vector<double> values = percentiles(context, dtype, scans[0], percents);
        return Table{{"low", "high"}, {{values[0], values[1]}}};
    };
    task.measurement = {Measurement::Scanned{measure}, arguments.choice<Scope>("scope"),
                        [clip = arguments.flag("clip")](const std::vector<double>& found) {
                            return Measurement::Fixed{
                                "expression",
                                {{"formula", rescalingFormula(found.at(0), found.at(1), clip)}}};
                        }};
    task.run = [clip = arguments.flag("clip")](Context& context, const Tile& tile) {
        return rescale(context, tile.input(), tile.measuredValue(0), tile.measuredValue(1), clip,
                       tile.output());
    };
    return task;
}

}  // namespace

DeviceArray rescale(Context& context, const DeviceArray& input, double low, double high, bool clip,
                    const Output& output) {
    // In two parts, because a percentile between two bright voxels has more digits than a float.
    const double rounded = static_cast<float>(low);
    return applyFormula(context, voxelFormula(clip ? "clip((a - p - q) / r, 0, 1)" : "(a - p - q) / r", true),
                        {{{input, input.box()}},
                         output.region.value_or(input.box()),
                         {rounded, low - rounded, high == low ? 1 : high - low}},
                        output);
}

Operation normalizeOperation() {
    return {.name = "normalize",
            .label = "Normalise by percentiles",
            .family = "Arithmetic",
            .help = "Rescales so that a low percentile becomes 0 and a high one 1.",
            .footprint = Footprint::Measured,
            .parameters = {percentParameter("low", "Low", "0", "1", {0, 50}),
                           percentParameter("high", "High", "1", "99.8", {90, 100}),
                           {.name = "clip",
                            .label = "Clip to 0 and 1",
                            .help = "Limits the voxels beyond the two percentiles.",
                            .kind = ParameterKind::Flag,
                            .defaultValue = "false"},
                           scopeParameter()},
            .prepare = prepareNormalize,
            .knownAnswer = {"low=10 high=60", known::ramp,
                            [](double z, double y, double x) {
                                return 2 * known::ramp(z, y, x) / (known::kVoxels - 1) - 0.2;
                            },
                            1e-6}};
}

}  // namespace voxkiln
