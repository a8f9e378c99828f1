#include "core/pipeline/graph.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/ops/arguments.h"
#include "core/ops/arithmetic/convert.h"

namespace voxkiln {
namespace {

using NodePointer = std::shared_ptr<const Node>;

NodePointer sourceNode(std::shared_ptr<const Source> source, const std::string& id) {
    // The spacing is part of the key, because it decides what a length in micrometres does.
    std::string key = source->identity();
    for (const auto& spacing : source->info().spacing) {
        key += " " + formatNumber(spacing.value_or(0));
    }
    const VolumeInfo info = source->info();
    return std::make_shared<const Node>(
        Node{id, id, digest(key), ResultKind::Volume, info, std::move(source)});
}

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

    NodePointer volume(const std::string& name) {
        if (!nodes_.contains(name) && namesFile(name) && resolver_) {
            nodes_[name] = sourceNode(resolver_(name), name);
        }
        if (!nodes_.contains(name)) {
            std::vector<std::string> known;
            for (const auto& entry : nodes_) {
                known.push_back(entry.first);
            }
            throw UsageError("no earlier step has the id " + quote(name) + "; " + suggest(name, known));
        }
        if (nodes_[name]->kind != ResultKind::Volume) {
            throw UsageError(quote(name) + " is a table, and cannot be an input");
        }
        return nodes_[name];
    }

private:
    std::map<std::string, NodePointer> nodes_;
    const SourceResolver& resolver_;
};

/// Binds one step to its inputs, channel by channel.
class StepBinder {
public:
    StepBinder(const Operation& operation, const Step& step, std::string id, std::string name,
               NodePointer input, Names& names)
        : operation_(operation),
          step_(step),
          id_(std::move(id)),
          name_(std::move(name)),
          input_(std::move(input)),
          names_(names) {}

    Node bind() {
        const std::vector<bool> selected = selectedChannels();
        std::set<std::int64_t> overridden;
        for (const auto& setting : step_.settings) {
            if (const auto channel = SettingKey::parse(setting.first).channel) {
                overridden.insert(checkedChannel(*channel));
            }
        }
        Node node{.id = id_,
                  .name = name_,
                  .kind = operation_.result,
                  .channels = std::vector<Node::Channel>(selected.size())};
        Node::Channel shared;
        const Task* first = nullptr;
        for (std::int64_t c = 0; c < std::ssize(selected); ++c) {
            if (!selected[c]) {
                continue;
            }
            if (!overridden.contains(c) && !shared.task) {
                shared = bindChannel(c);
            }
            node.channels[c] = overridden.contains(c) ? bindChannel(c) : shared;
            const Task& task = *node.channels[c].task;
            first = first != nullptr ? first : &task;
            if (task.result != first->result) {
                throw UsageError(
                    "its settings give channels of different shapes or types; set dtype=, or use "
                    "the same settings for all");
            }
            node.info = task.result;
        }
        if (node.kind == ResultKind::Volume && step_.settings.contains("channels")) {
            passOthersThrough(node);
        }
        repeatChannels(node);
        node.key = currentKey();
        return node;
    }

    const std::set<std::string>& notices() const { return notices_; }

private:
    /// For a step that makes several channels of each.
    static void repeatChannels(Node& node) {
        const std::int64_t repeats = std::max<std::int64_t>(node.info.shape.c / std::ssize(node.channels), 1);
        for (const Node::Channel& channel : std::exchange(node.channels, {})) {
            node.channels.insert(node.channels.end(), repeats, channel);
        }
    }

    std::int64_t checkedChannel(std::int64_t channel) const {
        if (channel >= input_->info.shape.c) {
            throw UsageError("there is no channel " + std::to_string(channel) + "; the stack has " +
                             std::to_string(input_->info.shape.c) + ", counted from 0");
        }
        return channel;
    }

    std::vector<bool> selectedChannels() const {
        const auto setting = step_.settings.find("channels");
        std::vector<bool> selected(input_->info.shape.c, setting == step_.settings.end());
        if (setting != step_.settings.end()) {
            const Value channels = parseValue(*operation_.findParameter("channels"), setting->second);
            for (const int channel : std::get<std::vector<int>>(channels)) {
                selected[checkedChannel(channel)] = true;
            }
        }
        return selected;
    }

    /// Empty if the step does not give one.
    std::string givenValue(const std::string& name, std::int64_t channel) const {
        auto found = step_.settings.find(name + "@" + std::to_string(channel));
        found = found != step_.settings.end() ? found : step_.settings.find(name);
        return found != step_.settings.end() ? found->second : "";
    }

    std::string valueOf(const Parameter& parameter, std::int64_t channel) const {
        const std::string given = givenValue(parameter.name, channel);
        return given.empty() ? parameter.defaultValue : given;
    }

    void noteIfWithoutEffect(const Parameter& parameter, std::int64_t channel) {
        if (parameter.onlyWith.empty() || valueOf(parameter, channel) == parameter.defaultValue) {
            return;
        }
        const std::vector<std::string> condition = split(parameter.onlyWith, '=');
        if (valueOf(*operation_.findParameter(condition[0]), channel) != condition[1]) {
            notices_.insert(parameter.name + "= has no effect " +
                            (condition[1].empty() ? "with " : "without ") + parameter.onlyWith + ".");
        }
    }

    void requireTaken(const Node& input) const {
        const DType dtype = input.info.dtype;
        if (std::ranges::count(kSpecialDTypes, dtype) > std::ranges::count(operation_.alsoTakes, dtype)) {
            throw UsageError(
                "it does not take the " + dtypeName(dtype) + " voxels of " + input.name + "; put " +
                (dtype == DType::Complex64 ? "\"complex part=magnitude\"" : "\"convert dtype=float64\"") +
                " before it");
        }
    }

    void requireMatchingFrames(const Node& other, bool anyChannels) const {
        const Shape& own = input_->info.shape;
        const Shape& shape = other.info.shape;
        if ((shape.t != 1 && shape.t != own.t) || (!anyChannels && shape.c != 1 && shape.c != own.c)) {
            throw UsageError(quote(other.id) + " has " + std::to_string(shape.t) + " time points and " +
                             std::to_string(shape.c) + " channels; it must have " + std::to_string(own.t) +
                             " and " + std::to_string(own.c) + ", or one for all");
        }
    }

    Node::Channel bindChannel(std::int64_t channel) {
        std::vector<NodePointer> inputs{input_};
        std::map<std::string, Value> values;
        for (const Parameter& parameter : operation_.parameters) {
            if (const std::string text = valueOf(parameter, channel); !text.empty()) {
                const Value& value = values[parameter.name] = parseValue(parameter, text);
                if (parameter.kind == ParameterKind::Input && std::holds_alternative<std::string>(value)) {
                    inputs.push_back(names_.volume(text));
                }
                noteIfWithoutEffect(parameter, channel);
            }
        }
        std::vector<VolumeInfo> infos;
        for (const NodePointer& input : inputs) {
            requireTaken(*input);
            infos.push_back(input->info);
            inputKeys_ += " " + input->key;
        }
        auto task = std::make_shared<const Task>(operation_.prepare(Arguments(operation_, values, infos)));
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            requireMatchingFrames(*inputs[index], task->fixedChannels.contains(index));
        }
        notices_.insert(task->notices.begin(), task->notices.end());
        if (!isValidShape(task->result.shape)) {
            throw UsageError("a result of " + formatSize(task->result.shape.space) + " voxels is too large");
        }
        if (task->narrows && std::ranges::find(infos, DType::Float64, &VolumeInfo::dtype) != infos.end()) {
            notices_.insert("it computes in float32, so float64 voxels keep about 7 digits.");
        }
        inputKeys_ += task->identity;
        return withProbes(task, inputs, currentKey() + " " + std::to_string(channel));
    }

    std::string currentKey() const {
        return digest(formatStep({.operation = step_.operation, .settings = step_.settings}) + inputKeys_);
    }

    Node::Channel withProbes(const std::shared_ptr<const Task>& task, const std::vector<NodePointer>& inputs,
                             const std::string& key) const {
        Node::Channel channel{task, inputs};
        for (const auto& probe : task->probes) {
            Node node{id_, name_, key + " " + std::to_string(channel.probes.size()), ResultKind::Volume,
                      probe->result};
            node.channels.assign(node.info.shape.c, withProbes(probe, inputs, node.key));
            channel.probes.push_back(std::make_shared<const Node>(std::move(node)));
        }
        return channel;
    }

    void passOthersThrough(Node& node) const {
        if (node.info.shape != input_->info.shape) {
            throw UsageError("channels= cannot be used on a step that changes the shape");
        }
        const auto conversion = std::make_shared<const Task>(conversionTask(input_->info, node.info.dtype));
        for (Node::Channel& channel : node.channels) {
            if (!channel.task) {
                channel = {conversion, {input_}};
                node.info.content =
                    node.info.content == input_->info.content ? node.info.content : Content::Intensity;
            }
        }
    }

    const Operation& operation_;
    const Step& step_;
    std::string id_;
    std::string name_;
    NodePointer input_;
    Names& names_;
    std::string inputKeys_;
    std::set<std::string> notices_;
};

void collectUpstream(const Node& node, std::set<const Node*>& found) {
    if (found.insert(&node).second) {
        for (const Node::Channel& channel : node.channels) {
            for (const NodePointer& input : channel.inputs) {
                collectUpstream(*input, found);
            }
        }
    }
}

}  // namespace

Graph::Graph(const Registry& registry, const Pipeline& pipeline, std::shared_ptr<const Source> source,
             const SourceResolver& resolver)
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
            NodePointer node = step.input.empty() ? lastVolume : names.volume(step.input);
            if (step.enabled) {
                StepBinder binder(registry.get(step.operation), step, pipeline.idOf(index), name, node,
                                  names);
                result_ = node = std::make_shared<const Node>(binder.bind());
                lastVolume = node->kind == ResultKind::Volume ? node : lastVolume;
                for (const std::string& notice : binder.notices()) {
                    notices_.push_back(join({"In " + name, notice}, ", "));
                }
            }
            names.add(pipeline.idOf(index), node);
            steps_.push_back(node);
        } catch (const UsageError& error) {
            throw StepError(index, name, error.problem());
        }
    }
    std::set<const Node*> used;
    collectUpstream(*result_, used);
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        if (pipeline.steps[index].enabled && !used.contains(steps_[index].get())) {
            notices_.push_back("The result does not use " + steps_[index]->name + ".");
        }
    }
}

Pipeline withResultType(const Registry& registry, Pipeline pipeline, DType dtype) {
    const auto last = std::find_if(pipeline.steps.rbegin(), pipeline.steps.rend(),
                                   [](const Step& step) { return step.enabled; });
    if (last != pipeline.steps.rend()) {
        const Operation& operation = registry.get(last->operation);
        if (operation.result == ResultKind::Table) {
            throw UsageError("the result is a table, which has no voxel type");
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
    pipeline.steps.push_back({.operation = "convert", .settings = {{"dtype", dtypeName(dtype)}}});
    return pipeline;
}

}  // namespace voxkiln
