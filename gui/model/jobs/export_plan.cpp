#include "gui/model/jobs/export_plan.h"

#include <algorithm>
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/jobs/provenance.h"

namespace voxkiln {
namespace {

bool canBeCompressed(const Node& node, const std::filesystem::path& path) {
    requireFittingName(node, path);
    return node.kind == ResultKind::Volume && formatToWrite(path).createCompressed != nullptr;
}

}  // namespace

std::vector<std::size_t> furtherSteps(const Document& document) {
    std::vector<std::size_t> places;
    for (std::size_t index = 0; index < document.pipeline().steps.size(); ++index) {
        if (document.pipeline().steps[index].enabled &&
            &document.graph()->step(index) != &document.graph()->result()) {
            places.push_back(index);
        }
    }
    return places;
}

std::string obstacleToExport(const Document& document, const Devices& devices) {
    if (!document.source()) {
        return "open a stack first";
    }
    if (const auto& problem = document.problem()) {
        return "step " + std::to_string(problem->step + 1) + " cannot run as it stands";
    }
    if (!document.graph()->result().source && !devices.choice()) {
        return "there is no device to run the steps on";
    }
    if (const std::shared_ptr<const Inquiry> inquiry = document.graph()->awaited()) {
        return inquiry->stepName + " has not found its shifts yet";
    }
    return {};
}

Pipeline stepsEndingIn(const Document& document, const std::optional<DType>& dtype) {
    return dtype ? withResultType(document.registry(), document.pipeline(), *dtype) : document.pipeline();
}

Pipeline stepsWithOutlines(const Document& document, std::vector<FurtherResult>& further) {
    Pipeline pipeline = document.pipeline();
    std::vector<Step>& steps = pipeline.steps;
    for (FurtherResult& result : further) {
        if (!std::exchange(result.asOutlines, false)) {
            continue;
        }
        const Graph& graph = *document.graph();
        const VolumeInfo& labels = graph.step(graph.indexOf(result.step)).info;
        Step outlines{"outlines", result.step, result.step, true, {{"in_plane", "true"}}};
        while (std::ranges::count(steps, outlines.id, &Step::id) > 0) {
            outlines.id += "_outlines";
        }
        std::vector<int> channels;
        for (int channel = 0; channel < labels.shape.c; ++channel) {
            channels.resize(channels.size() + (isDiscrete(labels.content[channel]) ? 1 : 0), channel);
        }
        if (std::ssize(channels) < labels.shape.c) {
            outlines.settings["channels"] = formatValue(channels);
        }
        // The last step stays the last, and keeps its input.
        const auto last = std::ranges::find(steps, graph.result().id, &Step::id);
        last->input = last->input.empty() ? document.inputOf(graph.indexOf(last->id)).id : last->input;
        result.step = steps.insert(last, outlines)->id;
    }
    return pipeline;
}

ExportPlan planExport(const Document& document, const ExportChoices& choices) {
    const bool converts = choices.dtype && choices.dtype != document.graph()->result().info.dtype;
    std::vector<FurtherResult> further = choices.further;
    Pipeline steps = stepsWithOutlines(document, further);
    if (choices.dtype && converts) {
        steps = withResultType(document.registry(), steps, *choices.dtype);
    }
    const std::shared_ptr<const Graph> graph =
        steps != document.pipeline() ? document.bind(steps) : document.graph();
    const auto itemFor = [&](const Node& node, const Pipeline& madeBy, const std::filesystem::path& path) {
        Box box = Box::of(node.info.shape);
        // Steps along time may leave another number of time points, which the choice does not count.
        box.t = node.info.shape.t == graph->result().info.shape.t ? choices.times.value_or(box.t) : box.t;
        box.space = choices.region == ExportRegion::Crop ? document.cropOf(node) : box.space;
        return ExportItem{&node,
                          {.path = path,
                           .box = box,
                           .overwrite = choices.mayReplace.contains(path),
                           .pipelineJson = pipelineRecord(document.registry(), madeBy, path),
                           .inputs = document.inputFiles(),
                           .compress = choices.compress && canBeCompressed(node, path),
                           .sharded = choices.sharded && hasExtension(path, ".zarr")}};
    };
    ExportPlan plan{graph, {itemFor(graph->result(), steps, choices.path)}};
    Range& channels = plan.items.front().request.box->c;
    channels = choices.channels.value_or(channels);
    for (const auto& [id, path, asOutlines] : further) {
        Pipeline madeBy = steps;
        const auto step = std::ranges::find(madeBy.steps, id, &Step::id);
        if (step == madeBy.steps.end()) {
            throw UsageError("there is no step " + quote(id));
        }
        for (const ExportItem& item : plan.items) {
            if (item.request.path.lexically_normal() == path.lexically_normal()) {
                throw UsageError("two results cannot both be written to " + quotePath(path.filename()) +
                                 "; choose another name");
            }
        }
        madeBy.steps.erase(std::next(step), madeBy.steps.end());
        plan.items.push_back(itemFor(graph->step(madeBy.steps.size() - 1), madeBy, path));
    }
    return plan;
}

}  // namespace voxkiln
