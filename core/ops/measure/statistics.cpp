#include "core/ops/measure/statistics.h"

#include "core/ops/declare.h"

namespace voxkiln {
namespace {

Task prepareStatistics(const Arguments& arguments) {
    const auto measure = [dtype = arguments.input().dtype](Context& context, const std::vector<Scan>& scans) {
        const Summary of = summarise(context, dtype, scans[0]);
        return Table{{"count", "min", "max", "mean", "std", "sum", "nan_count"},
                     {{of.count, of.minimum, of.maximum, of.mean, of.deviation, of.sum, of.nans}}};
    };
    return tableTask(arguments, {measure});
}

double statisticsOfRamp(double /*z*/, double /*row*/, double column) {
    constexpr double kCount = known::kVoxels;
    const double mean = (kCount - 1) / 2;
    const double deviation = std::sqrt((kCount * kCount - 1) / 12);
    return std::array{0.0, 0.0, kCount, 0.0, kCount - 1, mean, deviation, mean * kCount, 0.0}.at(
        static_cast<std::size_t>(column));
}

}  // namespace

Operation statisticsOperation() {
    return {
        .name = "statistics",
        .label = "Statistics",
        .family = "Measure",
        .help =
            "Makes a table of the count, minimum, maximum, mean, standard deviation and sum of the voxels. "
            "NaNs are counted apart.",
        .footprint = Footprint::Measured,
        .result = ResultKind::Table,
        .parameters = {scopeParameter()},
        .prepare = prepareStatistics,
        .knownAnswer = {"", known::ramp, statisticsOfRamp, 1e-6}};
}

}  // namespace voxkiln
