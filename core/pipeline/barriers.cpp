#include "core/pipeline/barriers.h"

#include <algorithm>
#include <cmath>

#include "core/ops/task.h"

namespace voxkiln {
namespace {

enum class Barrier {
    None,
    Resolvable,  ///< a setting can stand for what it measures
    ByFrame,     ///< the same, but it finds another value at each time point
    Lasting,
};

/// Each part takes a sample for itself.
const Measurement* measurementOfWhole(const Task& task) {
    return task.measures() && task.measurement()->sampled() == nullptr ? task.measurement() : nullptr;
}

Barrier barrierOf(const Node& node) {
    if (node.needsWholeInput || (node.kind != ResultKind::Volume && !node.known)) {
        return Barrier::Lasting;
    }
    Barrier barrier = Barrier::None;
    for (const Node::Channel& channel : node.channels) {
        const Measurement* measurement = channel.task ? measurementOfWhole(*channel.task) : nullptr;
        if ((channel.task && channel.task->swept() != nullptr) ||
            (measurement != nullptr && !measurement->fixed)) {
            return Barrier::Lasting;
        }
        if (measurement != nullptr) {
            const bool varies = measurement->scope == Scope::Frame && node.info.shape.t > 1;
            barrier = std::max(barrier, varies ? Barrier::ByFrame : Barrier::Resolvable);
        }
    }
    return barrier;
}

void refuseBarriersAbove(Barrier allowed, const Node& result) {
    const std::string unseen = " its whole input, which no part sees";
    const std::string twoJobs = "write the steps before it in parts, and run the rest on that store";
    for (const Node* node : nodesBehind(result)) {
        const Barrier barrier = barrierOf(*node);
        if (barrier == Barrier::Lasting) {
            throw UsageError(node->name + " needs" + unseen, Remedy::None, twoJobs);
        }
        if (barrier > allowed) {
            throw UsageError(node->name + " must first measure" + unseen +
                                 (barrier == Barrier::ByFrame
                                      ? "; set scope=channel, so that one value serves all time points"
                                      : ""),
                             Remedy::ResolveMeasurements, twoJobs);
        }
    }
}

std::vector<double> valuesMeasuredFor(const Node& node, std::int64_t c,
                                      const std::vector<MeasuredValue>& measured) {
    // A measurement over all channels is reported once.
    const bool isOverAll = node.channels[c].task->measurement()->scope == Scope::All && node.info.shape.c > 1;
    std::vector<double> values;
    for (const MeasuredValue& value : measured) {
        if (value.step == node.id && value.over.c.contains({c, c + 1}) &&
            (value.over.c.size() > 1) == isOverAll) {
            values.push_back(value.value);
        }
    }
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
        throw UsageError(node.name + " finds no finite voxel to measure in channel " + std::to_string(c) +
                         "; give it a value for that channel");
    }
    return values;
}

Step withMeasuredValues(const Operation& operation, Step step, const Node& node,
                        const std::vector<MeasuredValue>& measured) {
    std::map<std::string, std::string> found;
    for (std::int64_t c = 0; c < std::ssize(node.channels); ++c) {
        if (const Measurement* measurement = measurementOfWhole(*node.channels[c].task)) {
            const Measurement::Fixed fixed = measurement->fixed(valuesMeasuredFor(node, c, measured));
            step.operation = fixed.operation.empty() ? step.operation : fixed.operation;
            for (const auto& [name, value] : fixed.settings) {
                found[node.channels.size() > 1 ? name + "@" + std::to_string(c) : name] = value;
            }
        }
    }
    // What only said how to measure would now contradict the value.
    std::erase_if(step.settings, [&](const auto& setting) {
        const std::string name = SettingKey::parse(setting.first).name;
        const std::string& condition = operation.findParameter(name)->onlyWith;
        return step.operation != operation.name
                   ? name != "dtype" && name != "channels"
                   : name == "scope" || (condition.ends_with('=') &&
                                         found.contains(condition.substr(0, condition.size() - 1)));
    });
    step.settings.merge(found);
    return step;
}

}  // namespace

void requireNoBarrier(const Node& result) {
    refuseBarriersAbove(Barrier::None, result);
}

Pipeline resolveBarriers(Evaluator& evaluator, const Registry& registry, Pipeline pipeline,
                         const std::shared_ptr<const Source>& source, const SourceResolver& resolver,
                         const JobControl& control) {
    const Graph graph(registry, pipeline, source, resolver, evaluator.finder(control));
    refuseBarriersAbove(Barrier::Resolvable, graph.result());
    for (const Node* node : nodesBehind(graph.result())) {
        if (barrierOf(*node) == Barrier::Resolvable) {
            Step& step = pipeline.steps[graph.indexOf(node->id)];
            // A step measures its whole scope even for one voxel.
            const Box corner{.c = {0, node->info.shape.c}, .space = Box3::of({1, 1, 1})};
            const Report report = evaluator.evaluate(*node, corner, control).report;
            step = checkedStep(
                registry, withMeasuredValues(registry.get(step.operation), checkedStep(registry, step), *node,
                                             report.measured));
        }
    }
    return pipeline;
}

}  // namespace voxkiln
