#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/json_output.h"
#include "app/cli/remedies.h"
#include "core/base/text.h"
#include "core/formats/colours.h"
#include "core/formats/properties.h"
#include "core/jobs/provenance.h"

namespace voxkiln {
namespace {

std::string describeVoxelSize(const VolumeInfo& info) {
    const Vector3 bare = info.placement.steps();
    const Spacing spacing = info.isPlacedWithoutUnit ? Spacing{bare[kZ], bare[kY], bare[kX]} : info.spacing;
    std::vector<std::string> steps;
    for (const std::optional<double>& step : spacing) {
        steps.push_back(step ? formatNumber(*step, 7) : "unknown");
    }
    const std::string numbers = join(steps, " x ");
    return info.isPlacedWithoutUnit ? "unknown; the file gives " + numbers + " (z, y, x) without a unit"
           : spacing == Spacing{}   ? "unknown"
                                    : numbers + " um (z, y, x)";
}

std::string describeChannels(const VolumeInfo& info) {
    std::vector<std::string> channels;
    for (std::size_t c = 0; c < std::max(info.channelNames.size(), info.channelColours.size()); ++c) {
        std::string text = info.channelNames.empty() ? std::to_string(c) : quote(info.channelNames[c]);
        if (!info.channelColours.empty() && info.channelColours[c]) {
            text += " #" + formatColour(*info.channelColours[c]);
        }
        channels.push_back(text);
    }
    return std::to_string(info.shape.c) + (channels.empty() ? "" : " (" + join(channels, ", ") + ")");
}

void addPropertyRows(const VolumeInfo& info, std::vector<std::vector<std::string>>& rows) {
    const VolumeInfo plain = VolumeInfo::of(info.shape, info.dtype);
    for (const Property& property : stackProperties()) {
        std::string text = propertyText(info, property.name);
        if (text == propertyText(plain, property.name)) {
            continue;
        }
        if (property.name == "origin") {
            text = join(split(text, ','), ", ") + (info.isPlacedWithoutUnit ? "" : " um") + " (z, y, x)";
        } else if (property.name == "recorded") {
            text = "only a part of the stack holds data";
        }
        rows.push_back({property.label, text});
    }
    if (const Timing& timing = info.timing; !timing.stamps.empty() || timing.start != 0) {
        rows.push_back({"Time stamps", formatNumber(timing.secondsAt(0), 7) + " to " +
                                           formatNumber(timing.secondsAt(info.shape.t - 1), 7) + " s"});
    }
}

void addOriginRows(const Source& source, std::vector<std::vector<std::string>>& rows) {
    const Origin origin = source.origin();
    rows.push_back({"Stored as", origin.axes});
    const std::vector<Shape> levels = source.levels();
    for (std::size_t level = 1; level < levels.size(); ++level) {
        rows.push_back({"Level " + std::to_string(level), formatSize(levels[level].space)});
    }
    for (std::size_t series = 0; series < origin.seriesNames.size(); ++series) {
        rows.push_back({"Series " + std::to_string(series), quote(origin.seriesNames[series])});
    }
    if (recordsPipeline(source)) {
        rows.push_back({"Pipeline", "recorded; give this file to --pipeline to repeat it"});
    }
}

}  // namespace

void execute(const InfoCommand& command) {
    const std::shared_ptr<const Source> source = openInput(command.input);
    if (command.json) {
        printResult(sourceJson(*source));
        return;
    }
    const VolumeInfo& info = source->info();
    std::vector<std::vector<std::string>> rows{{"Size", formatSize(info.shape.space) + " voxels (z, y, x)"},
                                               {"Channels", describeChannels(info)},
                                               {"Time points", std::to_string(info.shape.t)},
                                               {"Voxel type", dtypeName(info.dtype)},
                                               {"Voxel size", describeVoxelSize(info)},
                                               {"In memory", formatBytes(info.bytes())}};
    addPropertyRows(info, rows);
    addOriginRows(*source, rows);
    for (const std::string& notice : noticesOf(*source, source->notices())) {
        rows.push_back({"Note", notice});
    }
    printResult(formatColumns(rows));
}

}  // namespace voxkiln
