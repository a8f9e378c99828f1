#include "core/ops/measure/histogram.h"

#include "core/ops/declare.h"
#include "core/ops/engine/distribution.h"

namespace voxkiln {
namespace {

Task prepareHistogram(const Arguments& arguments) {
    const auto measure = [dtype = arguments.input().dtype, bins = std::llround(arguments.number("bins"))](
                             Context& context, const std::vector<Scan>& scans) {
        const EvenHistogram found = evenHistogram(context, dtype, scans[0], bins);
        Table table{{"from", "to", "count"}};
        for (std::size_t bin = 0; bin < found.counts.size(); ++bin) {
            table.rows.push_back(
                {found.edges[bin], found.edges[bin + 1], static_cast<std::int64_t>(found.counts[bin])});
        }
        return table;
    };
    return tableTask(arguments, {measure});
}

}  // namespace

Operation histogramOperation() {
    return {.name = "histogram",
            .label = "Histogram",
            .family = "Measure",
            .help =
                "Makes a table that counts the finite voxels in bins of equal width, from the darkest to the "
                "brightest.",
            .footprint = Footprint::Measured,
            .result = ResultKind::Table,
            .parameters = {{.name = "bins",
                            .label = "Bins",
                            .help = "The number of bins.",
                            .defaultValue = "256",
                            .limits = {1, 65536},
                            .slider = {2, 256},
                            .isWhole = true},
                           scopeParameter()},
            .prepare = prepareHistogram,
            .knownAnswer = {"bins=4", known::ramp, [](double, double row, double column) {
                                return column < 2    ? 0
                                       : column == 4 ? known::kVoxels / 4
                                                     : (row + column - 2) * (known::kVoxels - 1) / 4;
                            }}};
}

}  // namespace voxkiln
