#include "core/pipeline/barriers.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/text.h"
#include "core/ops/task.h"
#include "core/pipeline/node_frame.h"

namespace voxkiln {
namespace {

constexpr std::string_view kTwoJobs = "write the steps before it in parts, and run the rest on that store";

enum class Barrier {
    None,
    Resolvable,  ///< a setting can stand for what it measures
    ByFrame,     ///< the same, but it finds another value at each time point
    Lasting,
};

/// The setting that makes the step measure nothing, or "". Its scope has an effect only without that one.
std::string settingForMeasurement(const Operation& operation) {
    const Parameter* scope = operation.findParameter("scope");
    return scope != nullptr && scope->onlyWith.ends_with('=') ? split(scope->onlyWith, '=').front() : "";
}

Barrier barrierOf(const Operation& operation, const Node& node) {
    if (operation.footprint == Footprint::Whole && !operation.isGenerator) {
        return Barrier::Lasting;
    }
    Barrier barrier = Barrier::None;
    for (const Node::Channel& channel : node.channels) {
        if (!channel.task || channel.task->sweep) {
            return Barrier::Lasting;
        }
        if (!channel.task->measures()) {
            continue;
        }
        if (operation.name != "normalize" && settingForMeasurement(operation).empty()) {
            return Barrier::Lasting;
        }
        const bool varies = channel.task->scope == Scope::Frame && node.info.shape.t > 1;
        barrier = std::max(barrier, varies ? Barrier::ByFrame : Barrier::Resolvable);
    }
    return barrier;
}

/// One for each step.
std::vector<Barrier> barriersOf(const Registry& registry, const Pipeline& pipeline, const Graph& graph) {
    std::set<const Node*> used;
    for (std::int64_t c = 0; c < graph.result().info.shape.c; ++c) {
        for (const NodeFrame& step : upstreamOf({&graph.result(), {0, c}})) {
            used.insert(step.node);
        }
    }
    std::vector<Barrier> barriers(pipeline.steps.size());
    for (std::size_t index = 0; index < barriers.size(); ++index) {
        if (pipeline.steps[index].enabled && used.contains(&graph.step(index))) {
            barriers[index] = barrierOf(registry.get(pipeline.steps[index].operation), graph.step(index));
        }
    }
    return barriers;
}

[[noreturn]] void refuseBarrier(const Node& node, Barrier barrier) {
    const std::string unseen = " its whole input, which no part sees; ";
    if (barrier == Barrier::Lasting) {
        throw UsageError(node.name + " needs" + unseen + std::string(kTwoJobs));
    }
    throw UsageError(node.name + " must first measure" + unseen +
                     (barrier == Barrier::ByFrame ? "set scope=channel, so that one value serves all time "
                                                    "points, and "
                                                  : "") +
                     "give it fixed values, which `voxkiln resolve` finds; or " + std::string(kTwoJobs));
}

/// What `normalize` computes, term for term.
std::string rescalingFormula(double low, double high, bool clips) {
    const auto number = [](double value) { return "(" + formatNumber(static_cast<float>(value)) + ")"; };
    const std::string formula = "(a - " + number(low) + " - " + number(low - static_cast<float>(low)) +
                                ") / " + number(high == low ? 1 : high - low);
    return clips ? "clip(" + formula + ", 0, 1)" : formula;
}

/// Empty if the step does not give one.
std::string settingOfChannel(const Step& step, const std::string& name, std::int64_t channel) {
    auto found = step.settings.find(name + "@" + std::to_string(channel));
    found = found != step.settings.end() ? found : step.settings.find(name);
    return found != step.settings.end() ? found->second : "";
}

Step withMeasuredValues(const Operation& operation, const Step& step, const Node& node,
                        const std::vector<MeasuredValue>& measured) {
    const std::string own = settingForMeasurement(operation);
    Step fixed = step;
    fixed.operation = own.empty() ? "expression" : step.operation;
    std::erase_if(fixed.settings, [&](const auto& setting) {
        const std::string name = SettingKey::parse(setting.first).name;
        return name == "scope" || (own.empty() && name != "dtype" && name != "channels");
    });
    for (std::int64_t c = 0; c < std::ssize(node.channels); ++c) {
        std::vector<double> values;
        for (const MeasuredValue& value : measured) {
            // A measurement over all channels is reported once.
            if (value.step == node.id && value.over.c.contains({c, c + 1}) &&
                (value.over.c.size() > 1) ==
                    (node.channels[c].task->scope == Scope::All && node.info.shape.c > 1)) {
                values.push_back(value.value);
            }
        }
        if (!node.channels[c].task->measures()) {
            continue;
        }
        if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
            throw UsageError(node.name + " finds no finite voxel to measure in channel " + std::to_string(c) +
                             "; give it a value for that channel");
        }
        const std::string suffix = node.channels.size() > 1 ? "@" + std::to_string(c) : "";
        if (own.empty()) {
            fixed.settings["formula" + suffix] =
                rescalingFormula(values.at(0), values.at(1), settingOfChannel(step, "clip", c) == "true");
        } else {
            fixed.settings[own + suffix] = formatNumber(values.at(0));
        }
    }
    // What only said how to measure would now contradict the value.
    std::erase_if(fixed.settings, [&](const auto& setting) {
        return fixed.settings.contains(own) &&
               operation.findParameter(SettingKey::parse(setting.first).name)->onlyWith == own + "=";
    });
    return fixed;
}

}  // namespace

void requireNoBarrier(const Registry& registry, const Pipeline& pipeline, const Graph& graph) {
    if (graph.result().kind == ResultKind::Table) {
        refuseBarrier(graph.result(), Barrier::Lasting);
    }
    const std::vector<Barrier> barriers = barriersOf(registry, pipeline, graph);
    for (std::size_t index = 0; index < barriers.size(); ++index) {
        if (barriers[index] != Barrier::None) {
            refuseBarrier(graph.step(index), barriers[index]);
        }
    }
}

Pipeline resolveBarriers(Evaluator& evaluator, const Registry& registry, Pipeline pipeline,
                         const std::shared_ptr<const Source>& source, const SourceResolver& resolver,
                         const JobControl& control) {
    const Graph graph(registry, pipeline, source, resolver);
    const Node& result = graph.result();
    if (result.kind == ResultKind::Table) {
        refuseBarrier(result, Barrier::Lasting);
    }
    const std::vector<Barrier> barriers = barriersOf(registry, pipeline, graph);
    for (std::size_t index = 0; index < barriers.size(); ++index) {
        if (barriers[index] > Barrier::Resolvable) {
            refuseBarrier(graph.step(index), barriers[index]);
        }
    }
    for (std::size_t index = 0; index < barriers.size(); ++index) {
        if (barriers[index] == Barrier::Resolvable) {
            const Node& node = graph.step(index);
            // A step measures its whole scope even for one voxel.
            const Box corner{.c = {0, node.info.shape.c}, .space = Box3::of({1, 1, 1})};
            const Step step = checkedStep(registry, pipeline.steps[index]);
            const Report report = evaluator.evaluate(node, corner, control).report;
            pipeline.steps[index] = checkedStep(
                registry, withMeasuredValues(registry.get(step.operation), step, node, report.measured));
        }
    }
    return pipeline;
}

}  // namespace voxkiln
