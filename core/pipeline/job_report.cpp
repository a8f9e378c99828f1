#include "core/pipeline/job_report.h"

#include <algorithm>

#include "core/pipeline/barrier_costs.h"

namespace voxkiln {
namespace {

void reportMeasured(const NodeFrame& step, const Measurements& measurements, Report& report) {
    const Table& table = measurements.get(step);
    report.estimated = report.estimated || measurements.isEstimate(step);
    const std::size_t columns = std::min(table.columns.size(), step.task()->measurement()->reportedColumns);
    for (std::size_t column = 0; column < columns && !table.rows.empty(); ++column) {
        if (const auto* value = std::get_if<double>(&table.rows.at(0)[column])) {
            report.measured.push_back({step.node->id, scopeBox(step, Box::of(step.node->info.shape)),
                                       table.columns[column], *value});
        }
    }
}

}  // namespace

Report reportOn(const std::vector<NodeFrame>& frames, Crew& crew, const Measurements& measurements,
                const StepCache& cache) {
    Report report = crew.report();
    std::set<const Node*> nodes;
    std::set<std::string> reported;
    for (const NodeFrame& of : frames) {
        for (const NodeFrame& step : upstreamOf(of)) {
            if (nodes.insert(step.node).second && crew.hasClipped(*step.node)) {
                report.notices.push_back(clippingNotice(*step.node));
            }
            report.addNotices(cache.noticesOf(step));
            if (step.task() != nullptr && step.task()->measures() &&
                reported.insert(Measurements::keyOf(step)).second) {
                reportMeasured(step, measurements, report);
            }
        }
    }
    return report;
}

}  // namespace voxkiln
