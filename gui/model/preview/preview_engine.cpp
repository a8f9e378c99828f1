#include "gui/model/preview/preview_engine.h"

#include <QElapsedTimer>
#include <algorithm>

#include "core/base/platform.h"
#include "core/base/platform_heap.h"
#include "core/base/text.h"
#include "core/device/kernel_runner.h"
#include "core/pipeline/node_frame.h"

namespace voxkiln {
namespace {

constexpr std::size_t kMostRememberedTimes = 1 << 14;

/// The channel of `node` to compute for each of the source's.
std::map<std::int64_t, std::int64_t> previewChannelsOf(const Node& node, const PreviewRequest& request) {
    return ResultChannels(node, *request.graph).toDraw(request.channels, request.component);
}

/// In the selected channel, or else in the first that is drawn.
Box previewBoxOf(const Node& node, const PreviewRequest& request) {
    const Shape& shape = node.info.shape;
    const auto channels = previewChannelsOf(node, request);
    const auto selected = channels.find(request.frame.c);
    return Box::in(
        {std::min(request.frame.t, shape.t - 1),
         (selected != channels.end() ? selected : channels.begin())->second},
        mapBox(request.crop, request.graph->source().info.placement, node.info.placement, shape.space));
}

const Node::Channel& firstBoundChannel(const Node& node) {
    return *std::ranges::find_if(node.channels, [](const auto& each) { return each.task != nullptr; });
}

/// The steps that `node` is made from, each after its inputs, and then the node itself.
void listStepsUpTo(const Node& node, std::vector<const Node*>& steps) {
    if (node.source || std::ranges::find(steps, &node) != steps.end()) {
        return;
    }
    for (const Node::Channel& channel : node.channels) {
        for (const std::shared_ptr<const Node>& input : channel.inputs) {
            listStepsUpTo(*input, steps);
        }
    }
    steps.push_back(&node);
}

void mergeReport(Report& whole, const Report& part) {
    for (const std::string& notice : part.notices) {
        if (std::ranges::find(whole.notices, notice) == whole.notices.end()) {
            whole.notices.push_back(notice);
        }
    }
    for (const MeasuredValue& value : part.measured) {
        if (std::ranges::none_of(whole.measured, [&](const MeasuredValue& known) {
                return known.step == value.step && known.name == value.name && known.over == value.over;
            })) {
            whole.measured.push_back(value);
        }
    }
    for (const auto& [id, cost] : part.stepCosts) {
        whole.stepCosts[id] += cost;
    }
    whole.estimated = whole.estimated || part.estimated;
    whole.tiles += part.tiles;
    whole.stepsComputed += part.stepsComputed;
}

/// For one of `parts` equal parts of a job.
JobControl controlForPart(const JobControl& whole, std::size_t part, std::size_t parts) {
    if (!whole.onProgress) {
        return whole;
    }
    return {whole.stop, [&whole, part, parts](const Progress& progress) {
                whole.onProgress({progress.stage, (static_cast<double>(part) + progress.fraction) /
                                                      static_cast<double>(parts)});
            }};
}

bool isOnOtherScale(const Levels& after, const Levels& before) {
    constexpr double kBurntOut = 1.25;
    constexpr double kNearlyBlack = 0.2;
    const double brightest = (after.bulk.high - before.bulk.low) / (before.bulk.high - before.bulk.low);
    return brightest > kBurntOut || brightest < kNearlyBlack;
}

/// Both stacks must have the same black, although one may have an empty border that fades in.
Levels levelsToOverlay(const Volume& voxels) {
    Levels levels = measureLevels(voxels);
    std::vector<double> values = levels.samples ? *levels.samples : std::vector<double>();
    std::erase(values, 0.0);
    const auto dark = values.begin() + std::ssize(values) / 10;
    std::ranges::nth_element(values, dark);
    levels.bulk.low = !values.empty() && *dark < levels.bulk.high ? *dark : levels.bulk.low;
    return levels;
}

ChosenObjects allButCommonest(const Levels& levels) {
    std::array<std::int64_t, 256> counts{};
    for (const double label : levels.samples ? std::span(*levels.samples) : std::span<const double>()) {
        ++counts[static_cast<std::uint8_t>(label)];
    }
    std::unordered_set<double> labels;
    for (std::size_t label = 1; label < counts.size(); ++label) {
        labels.insert(static_cast<double>(label));
    }
    labels.erase(static_cast<double>(std::ranges::max_element(counts) - counts.begin()));
    return std::make_shared<const std::unordered_set<double>>(std::move(labels));
}

}  // namespace

bool PreviewRequest::operator==(const PreviewRequest& other) const {
    if (inquiry || other.inquiry) {
        return inquiry && other.inquiry && inquiry->key == other.inquiry->key &&
               inquiry->stepId == other.inquiry->stepId && device.number == other.device.number &&
               settings == other.settings;
    }
    return graph == other.graph && node == other.node && stepLabel == other.stepLabel &&
           device.number == other.device.number && settings == other.settings && frame == other.frame &&
           channels == other.channels && crop == other.crop && component == other.component;
}

MemoryBudget previewBudget(const DeviceInfo& device, const ComputeSettings& settings) {
    const MemoryBudget whole = settings.budgetFor(device);
    return {whole.device / 3, whole.host / 3, whole.cacheShare};
}

const Node& picturedNode(const Node& node) {
    if (node.kind == ResultKind::Volume) {
        return node;
    }
    return *firstBoundChannel(node).inputs.front();
}

std::uint64_t previewBytes(const PreviewRequest& request) {
    const Node& shown = picturedNode(*request.node);
    return shown.info.cropped(previewBoxOf(shown, request)).bytes() *
           previewChannelsOf(shown, request).size();
}

std::uint64_t mostPreviewBytes() {
    return usableMemory() / 8;
}

PreviewEngine::PreviewEngine(const PreviewRequest& request, const MemoryBudget& budget)
    : settings_(request.settings),
      context_(request.device),
      budget_(budget),
      evaluator_(std::in_place, context_, budget) {
    settings_.applyTo(context_);
}

bool PreviewEngine::serves(const PreviewRequest& request) const {
    return context_.device().number == request.device.number && settings_ == request.settings;
}

void PreviewEngine::releaseMemory() {
    evaluator_.emplace(context_, budget_);
    releaseFreedMemory();
}

Preview PreviewEngine::compute(const PreviewRequest& request, Accuracy accuracy, const JobControl& control) {
    if (std::string identity = request.graph->source().source->identity(); identity != stackIdentity_) {
        releaseMemory();
        stackIdentity_ = std::move(identity);
    }
    QElapsedTimer clock;
    clock.start();
    if (const std::uint64_t bytes = previewBytes(request); bytes > mostPreviewBytes()) {
        throw OutOfMemory("a preview of " + formatBytes(bytes) +
                          " would take too much RAM; make the crop smaller (an export has no such limit)");
    }
    const Node& shown = picturedNode(*request.node);
    const bool isTable = &shown != request.node;
    Preview preview{.frame = request.frame,
                    .crop = request.crop,
                    .isWholeFrame = request.isWholeFrame(),
                    .box = previewBoxOf(shown, request),
                    .isUnfiltered = &shown == &request.graph->source(),
                    .stepLabel = request.stepLabel,
                    .deviceNumber = request.device.number};
    const auto channels = previewChannelsOf(shown, request);
    const std::size_t parts = channels.size() + (isTable ? 1 : 0);
    for (const auto& [channel, inResult] : channels) {
        const Evaluation picture =
            evaluator_->preview(shown, Box::in({preview.box.t.begin, inResult}, preview.box.space), accuracy,
                                controlForPart(control, preview.channels.size(), parts));
        const Volume real = toReal(picture.volume);
        preview.channels[channel] = {real, measureLevels(real), inResult, false, request.isUncertainty};
        if (request.hasClasses && real.info().content[0] == Content::Labels) {
            preview.channels[channel].foreground = allButCommonest(preview.channels[channel].levels);
        }
        if (const Node& source = request.graph->source(); !isDiscrete(real.info().content[0])) {
            const Levels& before =
                gauge(source, Box::in({request.frame.t, channel}, request.crop), accuracy, {control.stop});
            preview.channels[channel].hasOtherScale =
                isOnOtherScale(preview.channels[channel].levels, before);
        }
        if (inResult == preview.box.c.begin) {
            preview.volume = real;
            preview.levels = preview.channels[channel].levels;
        }
        mergeReport(preview.report, picture.report);
        noteTimes(shown, inResult, picture.report, preview);
    }
    if (isTable) {
        addTable(request, accuracy, controlForPart(control, channels.size(), parts), preview);
        addTakenPoints(request, accuracy, {control.stop}, preview);
    }
    if (request.scattersChannels) {
        addScatter(request, accuracy, {control.stop}, preview);
    }
    addAlignment(shown, request, accuracy, {control.stop}, preview);
    preview.milliseconds = clock.elapsed();
    preview.ranges[shown.id] = preview.levels.range;
    for (const Node* node : request.nodesToGauge) {
        if (preview.stepTimes.contains(node->id) && !preview.ranges.contains(node->id)) {
            preview.ranges[node->id] =
                gauge(*node, previewBoxOf(*node, request), accuracy, {control.stop}).range;
        }
    }
    return preview;
}

void PreviewEngine::addTable(const PreviewRequest& request, Accuracy accuracy, const JobControl& control,
                             Preview& preview) {
    const Node& node = *request.node;
    preview.tableChannels = ResultChannels(node, *request.graph);
    preview.tableIsOfAll = request.measuresAll;
    if (request.measuresAll && tableOfAll_.first == node.key) {
        preview.table = tableOfAll_.second;
        return;
    }
    QElapsedTimer clock;
    clock.start();
    const double compiledBefore = context_.kernels().counts().compilingSeconds;
    Box box = request.measuresAll ? Box::of(node.info.shape) : previewBoxOf(node, request);
    box.c = {0, node.info.shape.c};
    const std::size_t parts = request.bindCountedPoints ? 2 : 1;
    Evaluation measurement = evaluator_->preview(node, box, request.measuresAll ? Accuracy::Exact : accuracy,
                                                 controlForPart(control, 0, parts));
    if (request.measuresAll) {
        tableOfAll_ = {node.key, measurement.table};
    }
    preview.table = std::move(measurement.table);
    preview.report.estimated = preview.report.estimated || measurement.report.estimated;
    const double compiling = context_.kernels().counts().compilingSeconds - compiledBefore;
    preview.stepTimes[node.id].cost = {static_cast<double>(clock.nsecsElapsed()) / 1e9 - compiling, compiling,
                                       static_cast<double>(box.shape().voxels())};
    if (request.bindCountedPoints) {
        const std::shared_ptr<const Graph> listing = request.bindCountedPoints();
        preview.countedPoints =
            evaluator_->preview(listing->result(), box, accuracy, controlForPart(control, 1, parts)).table;
    }
}

void PreviewEngine::addTakenPoints(const PreviewRequest& request, Accuracy accuracy,
                                   const JobControl& control, Preview& preview) {
    for (const NodePointer& points : firstBoundChannel(*request.node).tables) {
        if (points->source) {
            continue;
        }
        Box box = previewBoxOf(*points, request);
        box.c = {0, points->info.shape.c};
        const FramedTable rows(evaluator_->preview(*points, box, accuracy, control).table);
        const ResultChannels channels(*points, *request.graph);
        const Placement toSource =
            request.graph->source().info.placement.inverse().after(points->info.placement);
        const auto cell = [&](std::size_t row, std::string_view name) {
            const std::optional<std::size_t> column = rows.findColumn(name);
            return column ? rows.table().numberAt(row, *column).value_or(0) : 0;
        };
        for (std::size_t row = 0; rows.findColumn("x") && row < rows.table().rowCount(); ++row) {
            preview.takenPoints.push_back({channels.sourceOf(std::llround(cell(row, "c"))),
                                           toSource.apply({cell(row, "z"), cell(row, "y"), cell(row, "x")})});
        }
    }
}

void PreviewEngine::addScatter(const PreviewRequest& request, Accuracy accuracy, const JobControl& control,
                               Preview& preview) {
    const std::vector<NodeFrame> inputs = NodeFrame{request.node, {preview.box.t.begin, 0}}.inputs();
    std::vector<Volume> voxels(inputs.size());
    std::ranges::transform(inputs, voxels.begin(), [&](const NodeFrame& input) {
        return evaluator_->preview(*input.node, Box::in(input.frame, preview.box.space), accuracy, control)
            .volume;
    });
    ChannelScatter scatter =
        ChannelScatter::of(voxels[0], voxels[1], voxels.size() > 2 ? &voxels[2] : nullptr);
    scatter.channels = {inputs[0].frame.c, inputs[1].frame.c};
    preview.scatter = std::move(scatter);
}

void PreviewEngine::addAlignment(const Node& shown, const PreviewRequest& request, Accuracy accuracy,
                                 const JobControl& control, Preview& preview) {
    if (!request.node->found || !request.node->found->findColumn("dx")) {
        return;
    }
    preview.table = request.node->found->table();
    preview.tableHasShifts = true;
    preview.tableChannels = ResultChannels(*request.node, *request.graph);
    for (const NodePointer& layer : &shown == request.node ? shown.overlay : std::vector<NodePointer>()) {
        const Volume voxels = toReal(evaluator_->preview(*layer, preview.box, accuracy, control).volume);
        preview.overlay.push_back({voxels, levelsToOverlay(voxels), preview.box.c.begin});
    }
}

void PreviewEngine::noteTimes(const Node& node, std::int64_t channel, const Report& report,
                              Preview& preview) {
    if (lastCosts_.size() > kMostRememberedTimes) {
        lastCosts_.clear();
    }
    std::vector<const Node*> steps;
    listStepsUpTo(node, steps);
    for (const Node* step : steps) {
        StepCost& last = lastCosts_[{step->key, channel}];
        StepTime& time = preview.stepTimes.try_emplace(step->id, StepTime{.reused = true}).first->second;
        last.compilingSeconds = 0;
        if (const auto fresh = report.stepCosts.find(step->id); fresh != report.stepCosts.end()) {
            // What it has measured may have been remembered.
            const StepCost& measured = fresh->second.measuredVoxels > 0 ? fresh->second : last;
            last = {fresh->second.seconds, fresh->second.compilingSeconds, fresh->second.voxels,
                    measured.measuringSeconds, measured.measuredVoxels};
            time.reused = false;
        }
        time.cost += last;
    }
}

const Levels& PreviewEngine::gauge(const Node& node, const Box& box, Accuracy accuracy,
                                   const JobControl& control) {
    const std::string of =
        join({node.key, formatBox(box.space), std::to_string(box.t.begin), std::to_string(box.c.begin)}, " ");
    Gauge& known = gauges_[{node.id, box.c.begin}];
    if (known.of != of && node.info.cropped(box).bytes() <= mostPreviewBytes()) {
        const Evaluation values = evaluator_->preview(node, box, accuracy, control);
        known = {values.report.estimated ? "" : of, measureLevels(toReal(values.volume))};
    }
    return known.levels;
}

std::string PreviewEngine::stepToBlame(const PreviewRequest& request, const std::string& message,
                                       const JobControl& control) {
    std::vector<const Node*> steps;
    listStepsUpTo(*request.node, steps);
    for (const Node* step : steps) {
        if (message.starts_with(step->name)) {
            return step->id;
        }
    }
    if (previewBytes(request) > mostPreviewBytes()) {
        return {};
    }
    // The source comes first: if it cannot be read, no step is at fault.
    steps.insert(steps.begin(), &request.graph->source());
    for (const Node* suspect : std::span(steps).first(steps.size() - 1)) {
        try {
            Box box = previewBoxOf(*suspect, request);
            for (const auto& [channel, inResult] : previewChannelsOf(*suspect, request)) {
                box.c = {inResult, inResult + 1};
                evaluator_->preview(*suspect, box, Accuracy::QuickFirst, control);
            }
        } catch (const Error&) {
            return suspect->source ? "" : suspect->id;
        }
    }
    return request.node->id;
}

}  // namespace voxkiln
