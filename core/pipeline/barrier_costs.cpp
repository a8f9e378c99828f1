#include "core/pipeline/barrier_costs.h"

#include <algorithm>
#include <set>

#include "core/ops/noise/sample.h"
#include "core/pipeline/plan.h"

namespace voxkiln {

Box scopeBox(const NodeFrame& of, Box whole) {
    const Box own = Box::in(of.frame, whole.space);
    whole.t = of.task()->measurement()->scope == Scope::Frame ? own.t : whole.t;
    whole.c = of.task()->measurement()->scope == Scope::All ? whole.c : own.c;
    return whole;
}

bool hasCheapSample(const NodeFrame& step) {
    const NodeFrame input = step.inputs().front();
    const Box3 whole = Box3::of(input.node->info.shape.space);
    Box3 plane = whole;
    plane[kZ] = {whole[kZ].size() / 2, whole[kZ].size() / 2 + 1};
    const auto costOf = [&](const Box3& box) {
        const PlanCost cost = PlanCost::of(Plan::make(input, box, {}));
        return cost.voxelsRead + cost.voxelsComputed;
    };
    return step.task()->measurement()->sampled() != nullptr &&
           (input.node->source || 2 * kSearchedPlanes * costOf(plane) < costOf(whole));
}

double voxelsInScope(const NodeFrame& step) {
    if (hasCheapSample(step)) {
        return 0;
    }
    if (step.task()->measurement()->sampled() != nullptr) {
        return static_cast<double>(scopeOf(step, Box::of(step.node->info.shape)).size() *
                                   product(step.inputs().front().node->info.shape.space));
    }
    return static_cast<double>(
        scopeBox(step, Box::of(step.inputs().front().node->info.shape)).shape().voxels());
}

double voxelsOfWholeSteps(const std::vector<NodeFrame>& frames, const StepCache& cache) {
    std::set<NodeFrame> counted;
    double voxels = 0;
    for (const NodeFrame& of : frames) {
        for (const NodeFrame& step : upstreamOf(of)) {
            const Box3 whole = Box3::of(step.node->info.shape.space);
            if (step.task() != nullptr && step.task()->isEstimable() && counted.insert(step).second &&
                !cache.find(step, whole)) {
                voxels += static_cast<double>(whole.voxels());
            }
        }
    }
    return voxels;
}

bool fetchesAnyReading(const Node& result) {
    return std::ranges::any_of(nodesBehind(result, false), [](const Node* node) {
        return std::ranges::any_of(node->channels, [](const Node::Channel& channel) {
            return channel.task && channel.task->tiled() != nullptr && channel.task->tiled()->fetchesReadings;
        });
    });
}

}  // namespace voxkiln
