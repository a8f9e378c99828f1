#include "gui/model/jobs/export_forecast.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/formats/tiff/tiff.h"
#include "gui/model/support/app_terms.h"
#include "gui/model/support/numbers.h"

namespace voxkiln {
namespace {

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

}  // namespace

ExportForecaster::ExportForecaster(const Document& document, const Display& display, const Devices& devices,
                                   const Previewer& previewer)
    : document_(document), display_(display), devices_(devices), previewer_(previewer) {
    connect(&previewer, &Previewer::changed, this, &ExportForecaster::changed);
}

const Preview* ExportForecaster::previewOfResult() const {
    const Preview* preview = previewer_.preview().get();
    return preview != nullptr && !previewer_.busy() && preview->stepLabel.empty() ? preview : nullptr;
}

std::optional<Interval> ExportForecaster::valuesSeen(const Range& channels) const {
    std::optional<Interval> seen;
    const auto include = [&](std::int64_t channel, const Interval& range) {
        if (channels.contains({channel, channel + 1})) {
            seen = seen ? Interval{std::min(seen->low, range.low), std::max(seen->high, range.high)} : range;
        }
    };
    if (document_.graph()->result().source) {
        for (const std::int64_t channel : display_.ownChannelsToRead()) {
            // A channel that has not been read yet has 0 to 1.
            if (const Interval range = display_.look(channel).range; range.low != 0 || range.high != 1) {
                include(channel, range);
            }
        }
    } else if (const Preview* preview = previewOfResult()) {
        for (const auto& [channel, picture] : preview->channels) {
            include(picture.inResult, picture.levels.range);
        }
    }
    return seen;
}

void ExportForecaster::forecastItem(const ExportItem& item, ExportForecast& forecast) const {
    requireFittingName(*item.node, item.request.path);
    if (item.node->kind != ResultKind::Volume) {
        return;
    }
    const VolumeInfo info = item.node->info.cropped(*item.request.box);
    forecast.bytes += info.bytes();
    const Format& format = formatToWrite(item.request.path);
    if (format.requireFit != nullptr) {
        format.requireFit(info);
    }
    if (&format == &formatToWrite("stack.tif") && !imageJHolds(info.dtype)) {
        forecast.warnings.push_back("ImageJ has no " + dtypeName(info.dtype) + " type, so “" +
                                    pathToUtf8(item.request.path.filename()) + "” will be an OME-TIFF.");
    }
}

std::optional<FileSpeeds> ExportForecaster::speedsFor(const ExportPlan& plan) const {
    constexpr std::uint64_t kBytesWorthTiming = 16 << 20;
    const std::shared_ptr<const Source> source = plan.graph->source().source;
    const auto& [node, request] = plan.items.front();
    if (source->info().bytes() < kBytesWorthTiming) {
        return FileSpeeds{};
    }
    const std::string format =
        node->kind == ResultKind::Volume ? std::string(formatToWrite(request.path).name) : "";
    const std::string key = join({source->identity(), pathToUtf8(request.path.parent_path()), format,
                                  request.compress ? "compressed" : ""},
                                 "\n");
    if (std::exchange(speedsOf_, key) != key) {
        speeds_.reset();
        worker_.replace(
            [this, source, path = request.path, compress = request.compress](const Worker::Link& link) {
                FileSpeeds speeds;
                try {
                    speeds = measureFileSpeeds(*source, path, compress, {link.stop()});
                } catch (const Error&) {
                    speeds = {};  // the export will name the cause
                }
                return [this, speeds] {
                    speeds_ = speeds;
                    emit changed();
                };
            });
    }
    return speeds_;
}

void ExportForecaster::forecastTime(const ExportPlan& plan, ExportForecast& forecast) const {
    std::map<std::string, StepCost> costs;
    if (const Preview* preview = previewOfResult()) {
        for (const auto& [id, time] : preview->stepTimes) {
            costs[id] = time.cost;
        }
    }
    if (costs.empty() && !document_.graph()->result().source) {
        return;
    }
    const std::optional<FileSpeeds> speeds = speedsFor(plan);
    const std::optional<DeviceChoice>& choice = devices_.choice();
    forecast.isTimingDisk = !speeds;
    if (speeds) {
        forecast.seconds =
            secondsToExport(plan.items, costs, *speeds, choice ? choice->device.kind : DeviceKind::Cpu);
    }
}

ExportForecast ExportForecaster::forecast(const ExportChoices& choices) const {
    ExportForecast forecast{.obstacle = obstacleToExport(document_, devices_)};
    if (!forecast.obstacle.empty()) {
        return forecast;
    }
    try {
        const ExportPlan plan = planExport(document_, choices);
        const Box& box = *plan.items.front().request.box;
        const Preview* preview = previewOfResult();
        if (preview != nullptr) {
            forecast.warnings = preview->report.notices;
        }
        if (plan.graph->result().kind == ResultKind::Volume) {
            forecast.volume = plan.graph->result().info.cropped(box);
            if (const DType own = document_.graph()->result().info.dtype; own != forecast.volume->dtype) {
                std::ranges::copy(conversionWarnings(own, forecast.volume->dtype, valuesSeen(box.c)),
                                  std::back_inserter(forecast.warnings));
            }
        }
        for (const ExportItem& item : plan.items) {
            forecastItem(item, forecast);
        }
        forecastTime(plan, forecast);
        if (!plan.graph->result().source && !devices_.choice()) {
            forecast.obstacle = "there is no device to change the type on";
        }
    } catch (const Error& error) {
        forecast.obstacle = inAppTerms(error);
    }
    return forecast;
}

}  // namespace voxkiln
