#include "core/pipeline/graph.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/ops/arithmetic/convert.h"
#include "core/pipeline/node_frame.h"
#include "core/pipeline/step_binder.h"

namespace voxkiln {
namespace {

/// Turns the names of inputs into nodes.
class Names {
public:
    Names(const NodePointer& source, const SourceResolver& resolver)
        : nodes_{{std::string(kSourceId), source}}, resolver_(resolver) {}

    void add(const std::string& id, const NodePointer& node) {
        if (!nodes_.emplace(id, node).second) {
            throw UsageError("an earlier step already has the id " + quote(id));
        }
    }

    NodePointer find(const std::string& name, ResultKind wanted) {
        if (!nodes_.contains(name) && namesFile(name) && resolver_) {
            if (wanted == ResultKind::Model && !lowercase(name).ends_with(kModelExtension)) {
                throw UsageError(quote(name) + " is no model; the name of one ends in " + kModelExtension);
            }
            nodes_[name] = sourceNode(resolver_(name), name);
        }
        if (!nodes_.contains(name)) {
            std::vector<std::string> known;
            for (const auto& entry : nodes_) {
                known.push_back(entry.first);
            }
            throw UsageError("no earlier step has the id " + quote(name) + "; " + suggest(name, known));
        }
        // A file of rows may hold any kind of them.
        const Node& node = *nodes_[name];
        if (node.kind != wanted && !(node.source && node.known && wanted != ResultKind::Volume)) {
            throw UsageError(quote(name) + " is a " + resultKindName(node.kind) + ", and a " +
                             resultKindName(wanted) + " is needed there");
        }
        return nodes_[name];
    }

private:
    std::map<std::string, NodePointer> nodes_;
    const SourceResolver& resolver_;
};

}  // namespace

Graph::Graph(const Registry& registry, const Pipeline& pipeline, std::shared_ptr<const Source> source,
             const SourceResolver& resolver, const Finder& finder)
    : source_(sourceNode(std::move(source), std::string(kSourceId))), result_(source_) {
    if (pipeline.steps.size() > kMostSteps) {
        throw UsageError("a pipeline may have " + std::to_string(kMostSteps) + " steps at most");
    }
    Names names(source_, resolver);
    NodePointer lastVolume = source_;
    for (std::size_t index = 0; index < pipeline.steps.size(); ++index) {
        const std::string name =
            "step " + std::to_string(index + 1) + " (" + pipeline.steps[index].operation + ")";
        try {
            // A disabled step may be unfinished.
            const Step step = pipeline.steps[index].enabled ? checkedStep(registry, pipeline.steps[index])
                                                            : pipeline.steps[index];
            NodePointer node = step.input.empty() ? lastVolume : names.find(step.input, ResultKind::Volume);
            if (step.enabled) {
                BoundStep bound = bindStep(
                    registry.get(step.operation), step, {.id = pipeline.idOf(index), .name = name}, node,
                    {[&](const std::string& input, ResultKind kind) { return names.find(input, kind); },
                     finder});
                result_ = node = std::make_shared<const Node>(std::move(bound.node));
                if (registry.get(step.operation).expectedTiles != nullptr) {
                    const std::vector<NodePointer>& inputs = node->channels.front().inputs;
                    tiles_.assign(inputs.begin() + 1, inputs.end());
                }
                lastVolume = node->kind == ResultKind::Volume ? node : lastVolume;
                for (const std::string& notice : bound.notices) {
                    stepNotices_.push_back(join({"In " + name, notice}, ", "));
                }
            }
            names.add(pipeline.idOf(index), node);
            steps_.push_back(node);
            ids_.push_back(pipeline.idOf(index));
        } catch (const UsageError& error) {
            throw StepError(index, name, error.problem());
        }
    }
    notices_ = noticesWith({});
}

std::vector<std::string> Graph::sourceNotices() const {
    std::vector<std::string> notices = source_->source->notices();
    if (!tiles_.empty()) {
        for (const std::string& untrue : source_->source->origin().noticesOfLayout) {
            std::erase(notices, untrue);
        }
    }
    return notices;
}

std::shared_ptr<const Inquiry> Graph::awaited() const {
    const auto waiting =
        std::ranges::find_if(steps_, [](const NodePointer& step) { return step->awaited != nullptr; });
    return waiting == steps_.end() ? nullptr : (*waiting)->awaited;
}

std::size_t Graph::indexOf(const std::string& id) const {
    const auto found = std::ranges::find(ids_, id);
    if (found == ids_.end()) {
        throw UsageError("no step has the id " + quote(id) + (ids_.empty() ? "" : "; " + suggest(id, ids_)));
    }
    return found - ids_.begin();
}

std::vector<std::string> Graph::noticesWith(const std::vector<const Node*>& others) const {
    std::set<const Node*> used;
    for (std::size_t index = 0; index <= others.size(); ++index) {
        const std::vector<const Node*> behind =
            nodesBehind(index < others.size() ? *others[index] : *result_);
        used.insert(behind.begin(), behind.end());
    }
    std::vector<std::string> all = stepNotices_;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        // A disabled step has the node of its input.
        if (steps_[index]->id == ids_[index] && !used.contains(steps_[index].get())) {
            all.push_back("The result does not use " + steps_[index]->name + ".");
        }
    }
    return all;
}

std::int64_t sourceChannelOf(const Node& node, std::int64_t channel) {
    NodeFrame of{&node, {0, channel}};
    while (of.task() != nullptr) {
        of = of.inputs().front();
    }
    return of.frame.c;
}

Pipeline withResultType(const Registry& registry, Pipeline pipeline, DType dtype) {
    const auto last = std::find_if(pipeline.steps.rbegin(), pipeline.steps.rend(),
                                   [](const Step& step) { return step.enabled; });
    if (last != pipeline.steps.rend()) {
        const Operation& operation = registry.get(last->operation);
        if (const ResultKind kind = operation.resultWith(last->settings); kind != ResultKind::Volume) {
            throw UsageError("the result is a " + resultKindName(kind) + ", which has no voxel type");
        }
        const auto own = last->settings.find("dtype");
        const Parameter& parameter = *operation.findParameter("dtype");
        const bool isFree = own == last->settings.end()
                                ? parameter.defaultValue == "auto"
                                : own->second == "auto" || own->second == dtypeName(dtype);
        if (isFree && std::ranges::count(parameter.choices, dtypeName(dtype)) > 0) {
            last->settings["dtype"] = dtypeName(dtype);
            return pipeline;
        }
    }
    pipeline.steps.push_back(
        {.operation = convertOperation().name, .settings = {{"dtype", dtypeName(dtype)}}});
    return pipeline;
}

}  // namespace voxkiln
