#include "gui/model/jobs/export_plan.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/formats/tiff/tiff.h"
#include "core/jobs/provenance.h"
#include "gui/model/support/numbers.h"
#include "gui/model/workspace.h"

namespace voxkiln {
namespace {

/// Null unless it is up to date and shows the last step.
const Preview* previewOfResult(const Workspace& workspace) {
    const Preview* preview = workspace.previewer.preview().get();
    return preview != nullptr && !workspace.previewer.busy() && preview->stepLabel.empty() ? preview
                                                                                           : nullptr;
}

std::optional<double> secondsToCompute(const Preview* preview, const Box& box) {
    if (preview == nullptr || preview->stepTimes.empty()) {
        return {};
    }
    double seconds = 0;
    for (const auto& [id, time] : preview->stepTimes) {
        seconds += time.seconds;
    }
    const auto previewed = static_cast<double>(preview->box.space.voxels() * std::ssize(preview->channels));
    return seconds * static_cast<double>(box.shape().voxels()) / previewed;
}

/// The values that have been on screen, in those of `channels` that have.
std::optional<Interval> valuesSeen(const Workspace& workspace, const Range& channels) {
    std::optional<Interval> seen;
    const auto include = [&](std::int64_t channel, const Interval& range) {
        if (channels.contains({channel, channel + 1})) {
            seen = seen ? Interval{std::min(seen->low, range.low), std::max(seen->high, range.high)} : range;
        }
    };
    if (workspace.document.graph()->result().source) {
        for (const std::int64_t channel : workspace.display.shownChannels()) {
            // A channel that has not been read yet has 0 to 1.
            if (const Interval range = workspace.display.look(channel).range;
                range.low != 0 || range.high != 1) {
                include(channel, range);
            }
        }
    } else if (const Preview* preview = previewOfResult(workspace)) {
        for (const auto& [channel, picture] : preview->channels) {
            include(channel, picture.levels.range);
        }
    }
    return seen;
}

std::vector<std::string> conversionWarnings(DType from, DType to, const std::optional<Interval>& seen) {
    std::vector<std::string> warnings;
    const std::string limits = formatVoxel(lowestValue(to), to) + " to " + formatVoxel(highestValue(to), to);
    if (seen && (seen->low < lowestValue(to) - 0.5 || seen->high > highestValue(to) + 0.5)) {
        warnings.push_back("Values will be clipped: those seen so far run from " +
                           formatVoxel(seen->low, from) + " to " + formatVoxel(seen->high, from) + ", and " +
                           dtypeName(to) + " holds " + limits +
                           ". Choose a wider type, or add a step that rescales them.");
    } else if (isInteger(to) &&
               (lowestValue(from) < lowestValue(to) || highestValue(from) > highestValue(to))) {
        warnings.push_back("Any value outside " + limits + " will be clipped" +
                           (seen ? "; those seen so far fit." : "."));
    }
    if (isInteger(to) && !isInteger(from)) {
        warnings.emplace_back(seen && seen->high - seen->low <= 2
                                  ? "Values are rounded to whole numbers, which leaves almost no detail of a "
                                    "range as narrow as this. Add a step that rescales them."
                                  : "Values are rounded to whole numbers.");
    } else if (to == DType::Float32 && byteSize(from) >= 4) {
        warnings.emplace_back("float32 keeps about 7 digits of each value.");
    }
    return warnings;
}

void forecastVolume(const Workspace& workspace, const ExportPlan& plan, ExportForecast& forecast) {
    const VolumeInfo info = plan.graph->result().info.cropped(*plan.request.box);
    forecast.volume = info;
    const Format& format = formatToWrite(plan.request.path);
    if (format.requireFit != nullptr) {
        format.requireFit(info);
    }
    if (const DType own = workspace.document.graph()->result().info.dtype; own != info.dtype) {
        std::ranges::copy(conversionWarnings(own, info.dtype, valuesSeen(workspace, plan.request.box->c)),
                          std::back_inserter(forecast.warnings));
    }
    if (&format == &formatToWrite("stack.tif") && !imageJHolds(info.dtype)) {
        forecast.warnings.push_back("ImageJ has no " + dtypeName(info.dtype) +
                                    " type, so the file will be an OME-TIFF.");
    }
}

}  // namespace

Pipeline stepsEndingIn(const Document& document, const std::optional<DType>& dtype) {
    return dtype ? withResultType(document.registry(), document.pipeline(), *dtype) : document.pipeline();
}

ExportPlan planExport(const Document& document, const ExportChoices& choices) {
    const bool converts = choices.dtype && choices.dtype != document.graph()->result().info.dtype;
    const Pipeline steps = stepsEndingIn(document, converts ? choices.dtype : std::nullopt);
    const std::shared_ptr<const Graph> graph = converts ? document.bind(steps) : document.graph();
    const Box whole = Box::of(graph->result().info.shape);
    const Box box{choices.times.value_or(whole.t), choices.channels.value_or(whole.c),
                  choices.region == ExportRegion::Crop ? document.cropOf(graph->result()) : whole.space};
    return {graph,
            {.path = choices.path,
             .box = box,
             .overwrite = choices.overwrite,
             .pipelineJson = pipelineRecord(document.registry(), steps, choices.path),
             .inputs = document.inputFiles(),
             .compress = choices.compress}};
}

ExportForecast forecastExport(const Workspace& workspace, const ExportChoices& choices) {
    ExportForecast forecast{.obstacle = workspace.exporter.exportObstacle()};
    if (!forecast.obstacle.empty()) {
        return forecast;
    }
    try {
        const ExportPlan plan = planExport(workspace.document, choices);
        const Preview* preview = previewOfResult(workspace);
        forecast.hasSteps = !workspace.document.graph()->result().source;
        forecast.seconds = secondsToCompute(preview, *plan.request.box);
        if (preview != nullptr) {
            forecast.warnings = preview->report.notices;
        }
        requireFittingName(plan.graph->result(), choices.path);
        if (plan.graph->result().kind == ResultKind::Volume) {
            forecastVolume(workspace, plan, forecast);
        }
        if (!plan.graph->result().source && !workspace.devices.choice()) {
            forecast.obstacle = "there is no device to change the type on";
        }
    } catch (const Error& error) {
        forecast.obstacle = error.what();
    }
    return forecast;
}

}  // namespace voxkiln
