#include "core/pipeline/step_binder.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/arguments.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/segment/declare.h"
#include "core/ops/task.h"
#include "core/pipeline/same_grid.h"

namespace voxkiln {
namespace {

Content contentAs(DType dtype, Content content) {
    return dtype == DType::Complex64     ? Content::Complex
           : content == Content::Complex ? Content::Intensity
                                         : content;
}

class StepBinder {
public:
    StepBinder(const Operation& operation, const Step& step, Node named, const NodePointer& input,
               const StepLookups& lookups)
        : operation_(operation), step_(step), node_(std::move(named)), input_(input), lookups_(lookups) {}

    BoundStep bind() {
        node_.kind = operation_.resultWith(step_.settings);
        node_.needsWholeInput = operation_.footprint == Footprint::Whole && !operation_.isGenerator;
        bindChannels();
        if (const std::optional<DType> wider = typeForAllChannels()) {
            widened_ = wider;
            bindChannels();
        }
        if (firstTask().mixesChannels) {
            describeMixed();
        } else {
            describeByChannel();
        }
        node_.key = currentKey();
        if (firstTask().knownRows() != nullptr) {
            node_.known = node_.found ? node_.found : joinedKnownRows();
        }
        for (const auto& task : firstTask().overlay) {
            node_.overlay.push_back(companion(
                task, firstChannel().inputs, node_.key + " overlay " + std::to_string(node_.overlay.size())));
        }
        return {std::move(node_), std::move(remarks_.notices)};
    }

private:
    const Node::Channel& firstChannel() const {
        return *std::ranges::find_if(node_.channels,
                                     [](const Node::Channel& each) { return each.task != nullptr; });
    }
    const Task& firstTask() const { return *firstChannel().task; }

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

    std::set<std::int64_t> overriddenChannels() const {
        std::set<std::int64_t> overridden;
        for (const auto& setting : step_.settings) {
            if (const auto channel = SettingKey::parse(setting.first).channel) {
                overridden.insert(checkedChannel(*channel));
            }
        }
        return overridden;
    }

    /// Channels that are alike in all that the step can see share a task.
    void bindChannels() {
        const std::vector<bool> selected = selectedChannels();
        const std::set<std::int64_t> overridden = overriddenChannels();
        std::map<std::string, Node::Channel> bound;
        node_.channels.assign(selected.size(), {});
        for (std::int64_t c = 0; c < std::ssize(selected); ++c) {
            if (!selected[c]) {
                continue;
            }
            const std::string likeness =
                join({overridden.contains(c) ? std::to_string(c) : "", contentName(input_->info.content[c]),
                      formatNumber(input_->info.saturationOf(c)), takenFromOptics(c)},
                     " ");
            if (!bound.contains(likeness)) {
                bound.emplace(likeness, bindChannel(c));
            }
            node_.channels[c] = bound[likeness];
        }
    }

    /// Nothing if all have one already, or if the user has chosen the type.
    std::optional<DType> typeForAllChannels() const {
        const std::string typed = settingFor(step_, "dtype", 0);
        if (node_.kind != ResultKind::Volume || firstTask().mixesChannels ||
            !(typed.empty() || typed == "auto")) {
            return {};
        }
        DType common = firstTask().result.dtype;
        for (const Node::Channel& channel : node_.channels) {
            common = commonType(common, channel.task ? channel.task->result.dtype : input_->info.dtype);
        }
        const bool isWider = std::ranges::any_of(node_.channels, [&](const Node::Channel& channel) {
            return channel.task && channel.task->result.dtype != common;
        });
        return isWider && common != DType::Complex64 ? std::optional(common) : std::nullopt;
    }

    bool hasEffect(const Parameter& parameter, std::int64_t channel) const {
        if (parameter.onlyWith.empty()) {
            return true;
        }
        const std::vector<std::string> condition = split(parameter.onlyWith, '=');
        return valueOf(*operation_.findParameter(condition[0]), channel) == condition[1];
    }

    /// Empty unless the channel's optics give the setting, and the step does not.
    std::string opticalValue(const Parameter& parameter, std::int64_t channel) const {
        return parameter.fromOptics != nullptr && settingFor(step_, parameter.name, channel).empty() &&
                       hasEffect(parameter, channel)
                   ? parameter.fromOptics(input_->info.optics[channel])
                   : "";
    }

    std::string takenFromOptics(std::int64_t channel) const {
        std::vector<std::string> taken;
        for (const Parameter& parameter : operation_.parameters) {
            if (const std::string value = opticalValue(parameter, channel); !value.empty()) {
                taken.push_back(parameter.name + "=" + value);
            }
        }
        return join(taken, " ");
    }

    /// The optics that neither the step nor the stack gives.
    std::string assumedOptics(std::int64_t channel) const {
        std::vector<std::string> assumed;
        for (const Parameter& parameter : operation_.parameters) {
            if (parameter.fromOptics != nullptr && !parameter.defaultValue.empty() &&
                hasEffect(parameter, channel) && settingFor(step_, parameter.name, channel).empty() &&
                opticalValue(parameter, channel).empty()) {
                assumed.push_back(parameter.name + "=" + parameter.defaultValue);
            }
        }
        return assumed.empty() ? "" : " The step assumes " + join(assumed, " ") + "; set what differs.";
    }

    std::string valueOf(const Parameter& parameter, std::int64_t channel) const {
        std::string value = settingFor(step_, parameter.name, channel);
        value = value.empty() ? opticalValue(parameter, channel) : value;
        return value.empty() ? parameter.defaultValue : value;
    }

    void noteIfWithoutEffect(const Parameter& parameter, std::int64_t channel) {
        if (valueOf(parameter, channel) != parameter.defaultValue && !hasEffect(parameter, channel)) {
            remarks_.notices.insert(parameter.name + "= has no effect " +
                                    (parameter.onlyWith.ends_with('=') ? "with " : "without ") +
                                    parameter.onlyWith + ".");
        }
    }

    void requireTaken(const Node& input) const {
        const DType dtype = input.info.dtype;
        if (std::ranges::count(kSpecialDTypes, dtype) > std::ranges::count(operation_.alsoTakes, dtype)) {
            throw UsageError("it does not take the " + dtypeName(dtype) + " voxels of " + input.name +
                             "; put " + stepToMakePlain(dtype) + " before it");
        }
    }

    static void requireMatchingFrames(const Shape& own, const Node& other) {
        const Shape& shape = other.info.shape;
        if ((shape.t != 1 && shape.t != own.t) || (shape.c != 1 && shape.c != own.c)) {
            throw UsageError(quote(other.id) + " has " + std::to_string(shape.t) + " time points and " +
                             std::to_string(shape.c) + " channels; it must have " + std::to_string(own.t) +
                             " and " + std::to_string(own.c) + ", or one for all");
        }
    }

    void addInput(const Parameter& parameter, const NodePointer& other, Node::Channel& bound,
                  Arguments::Given& given) {
        remarks_.identity += " " + other->key;
        if (parameter.takes != ResultKind::Volume) {
            bound.tables.push_back(other);
            given.tables[parameter.name] = other->known;
            return;
        }
        requireTaken(*other);
        if (parameter.isPaired) {
            VolumeInfo& own = given.inputs.front();
            if (settingFor(step_, "align", given.channel) != "index") {
                requireSamePlace(*input_, *other);
            }
            // One time point serves all of the other's, as labels do that are measured in a time-lapse.
            if (own.shape.t == 1 && other->info.shape.t > 1) {
                own.shape.t = other->info.shape.t;
                own.timing = other->info.timing;
            }
            given.paired.push_back(given.inputs.size());
        }
        bound.inputs.push_back(other);
        given.inputs.push_back(other->info);
    }

    void addTiles(Node::Channel& bound, Arguments::Given& given) {
        if (!input_->source) {
            throw UsageError("it joins the tiles of the file, so it must be the first step");
        }
        const Tiles tiles =
            input_->source->tiles(operation_.expectedTiles(Arguments(operation_, given, remarks_)));
        remarks_.notices.insert(tiles.notices.begin(), tiles.notices.end());
        for (const auto& [name, source] : tiles.members) {
            bound.inputs.push_back(sourceNode(source, name));
            given.tileNames.push_back(name);
            given.inputs.push_back(source->info());
            remarks_.identity += bound.inputs.back()->key;
        }
        if (tiles.members.empty()) {
            bound.inputs.push_back(input_);
            given.tileNames.emplace_back();
            given.inputs.push_back(input_->info);
        }
    }

    void settleFinding(const Finding& finding, const std::vector<NodePointer>& inputs) {
        std::optional<Found> found;
        if (finding.find) {
            std::string identity = operation_.name + " " + finding.identity;
            for (const NodePointer& input : inputs) {
                identity += input->key;
            }
            const Inquiry inquiry{digest(identity), node_.id, node_.name,
                                  finding.find,     inputs,   finding.activity};
            found = lookups_.finder ? lookups_.finder(inquiry) : std::nullopt;
            node_.awaited = found ? nullptr : std::make_shared<const Inquiry>(inquiry);
        }
        const Found& used = found ? *found : finding.standIn;
        node_.found = used.rows;
        remarks_.notices.insert(used.notices.begin(), used.notices.end());
        // Another device may find other digits, and its parts of a job must not be mixed with these.
        const ColumnTable& rows = used.rows->table();
        for (std::size_t column = 0; column < rows.names().size(); ++column) {
            const std::span<const std::byte> cells = rows.column(column).bytes();
            remarks_.identity.append(reinterpret_cast<const char*>(cells.data()), cells.size());
        }
    }

    /// Formulas and the steps for objects make numbers of labels on purpose.
    bool makesBrightness(const Task& task) const {
        return node_.kind == ResultKind::Volume && !task.mixesChannels && !operation_.isGenerator &&
               task.result.content[0] == Content::Intensity && operation_.family != "Arithmetic" &&
               operation_.family != "Segment";
    }

    Node::Channel bindChannel(std::int64_t channel) {
        Node::Channel bound{.inputs = {input_}};
        Arguments::Given given{.inputs = {input_->info}, .channel = channel};
        given.source = lookups_.node(std::string(kSourceId), ResultKind::Volume)->source;
        requireTaken(*input_);
        for (const Parameter& parameter : operation_.parameters) {
            if (const std::string text = valueOf(parameter, channel); !text.empty()) {
                const Value& value = given.values[parameter.name] = parseValue(parameter, text);
                if (parameter.kind == ParameterKind::Input && std::holds_alternative<std::string>(value)) {
                    addInput(parameter, lookups_.node(text, parameter.takes), bound, given);
                }
                noteIfWithoutEffect(parameter, channel);
            }
            if (!settingFor(step_, parameter.name, channel).empty()) {
                given.typed.insert(parameter.name);
            }
        }
        if (widened_) {
            given.values["dtype"] = dtypeName(*widened_);
        }
        if (const std::string taken = takenFromOptics(channel); !taken.empty()) {
            const bool differs = !input_->info.optics.isUniform();
            remarks_.notices.insert("the stack's optics give " + taken +
                                    (differs ? " for channel " + std::to_string(channel) : "") + "." +
                                    assumedOptics(channel));
            remarks_.identity += join({"", std::to_string(channel), taken}, " ");
        }
        if (operation_.expectedTiles != nullptr) {
            addTiles(bound, given);
        }
        if (operation_.find != nullptr && !node_.found) {
            settleFinding(operation_.find(Arguments(operation_, given, remarks_)), bound.inputs);
        }
        given.found = node_.found;
        const Shape shape = given.inputs.front().shape;
        const bool showsFound = node_.kind != operation_.result;
        const Arguments arguments(operation_, std::move(given), remarks_);
        bound.task = std::make_shared<const Task>(showsFound ? Task({input_->info}, Tabulated{Table{}})
                                                             : operation_.prepare(arguments));
        if (makesBrightness(*bound.task)) {
            tellIfGivenLabels(arguments);
        }
        for (const NodePointer& input : bound.inputs) {
            if (!bound.task->readings && !showsFound) {
                requireMatchingFrames(shape, *input);
            }
            if (bound.task->precision == Precision::Float32 && input->info.dtype == DType::Float64) {
                remarks_.notices.insert("it computes in float32, so float64 voxels keep about 7 digits.");
            }
        }
        if (!isValidShape(bound.task->result.shape)) {
            throw UsageError("a result of " + formatSize(bound.task->result.shape.space) +
                             " voxels is too large");
        }
        return withProbes(bound, currentKey() + " " + std::to_string(channel));
    }

    std::string currentKey() const {
        return digest(formatStep({.operation = step_.operation, .settings = step_.settings}) + input_->key +
                      remarks_.identity);
    }

    /// Another stack that is made from the step's inputs.
    NodePointer companion(const std::shared_ptr<const Task>& task, const std::vector<NodePointer>& inputs,
                          const std::string& key) const {
        Node node{node_.id, node_.name, key, ResultKind::Volume, task->result};
        node.channels.assign(node.info.shape.c, withProbes({task, inputs}, key));
        return std::make_shared<const Node>(std::move(node));
    }

    Node::Channel withProbes(Node::Channel channel, const std::string& key) const {
        const Measurement* measurement = channel.task->measurement();
        if (measurement == nullptr || measurement->scanned() == nullptr) {
            return channel;
        }
        for (const auto& probe : measurement->scanned()->probes) {
            channel.probes.push_back(
                companion(probe, channel.inputs, key + " " + std::to_string(channel.probes.size())));
        }
        return channel;
    }

    void describeMixed() {
        if (step_.settings.contains("channels") || !overriddenChannels().empty()) {
            throw UsageError(
                "it works across the channels, so it takes neither channels= nor a setting for one channel");
        }
        const Node::Channel shared = firstChannel();
        node_.info = shared.task->result;
        node_.channels.assign(node_.info.shape.c, shared);
    }

    void passOthersThrough() {
        if (node_.info.shape != input_->info.shape) {
            throw UsageError("channels= cannot be used on a step that changes the shape");
        }
        const auto conversion = std::make_shared<const Task>(conversionTask(input_->info, node_.info.dtype));
        for (Node::Channel& channel : node_.channels) {
            channel = channel.task ? channel : Node::Channel{conversion, {input_}};
        }
    }

    void describeByChannel() {
        node_.info = firstTask().result;
        for (const Node::Channel& channel : node_.channels) {
            const VolumeInfo& own = channel.task ? channel.task->result : node_.info;
            if (own.shape != node_.info.shape || own.dtype != node_.info.dtype ||
                own.placement != node_.info.placement || (channel.task && channel.task->mixesChannels)) {
                throw UsageError(
                    "its settings give channels of different shapes or types; set dtype=, or use the same "
                    "settings for all");
            }
        }
        if (node_.kind != ResultKind::Volume) {
            node_.info.content = input_->info.content;
            node_.info.optics = input_->info.optics;
            return;
        }
        const std::vector<bool> selected = selectedChannels();
        if (step_.settings.contains("channels")) {
            passOthersThrough();
        }
        const std::int64_t repeats = node_.info.shape.c / std::ssize(selected);
        std::vector<Content> contents;
        std::vector<Optics> optics;
        std::vector<std::pair<const Recorded*, std::int64_t>> regions;
        const std::vector<Node::Channel> bound = std::exchange(node_.channels, {});
        for (std::int64_t c = 0; c < std::ssize(bound); ++c) {
            const Task& task = *bound[c].task;
            const Content before = input_->info.content[c];
            const Content content =
                contentAs(node_.info.dtype, selected[c] ? task.result.content[0] : before);
            Optics own = input_->info.optics[c];
            if (task.precision != Precision::Copies || content != before ||
                !canHold(node_.info.dtype, input_->info.saturationOf(c))) {
                own.significantBits.reset();
            }
            node_.channels.insert(node_.channels.end(), repeats, bound[c]);
            contents.insert(contents.end(), repeats, content);
            optics.insert(optics.end(), repeats, own);
            regions.insert(regions.end(), repeats, {&task.result.recorded, c});
        }
        node_.info.content = PerChannel(contents);
        node_.info.optics = PerChannel(optics);
        node_.info.recorded = Recorded::ofChannels(regions);
    }

    std::shared_ptr<const FramedTable> joinedKnownRows() const {
        ColumnTable joined;
        Table framed;
        for (std::int64_t c = 0; c < std::ssize(node_.channels); ++c) {
            if (node_.channels[c].task) {
                // What is made for a stack with one channel serves any stack.
                frameRows(framed, *node_.channels[c].task->knownRows(), node_, {},
                          node_.channels.size() > 1 ? std::optional(c) : std::nullopt);
                joined.append(framed);
            }
        }
        return std::make_shared<const FramedTable>(std::move(joined));
    }

    const Operation& operation_;
    const Step& step_;
    Node node_;
    const NodePointer& input_;
    const StepLookups& lookups_;
    Remarks remarks_;
    std::optional<DType> widened_;
};

}  // namespace

BoundStep bindStep(const Operation& operation, const Step& step, Node named, const NodePointer& input,
                   const StepLookups& lookups) {
    return StepBinder(operation, step, std::move(named), input, lookups).bind();
}

}  // namespace voxkiln
