#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/json_output.h"
#include "core/base/text.h"
#include "core/formats/colours.h"
#include "core/jobs/provenance.h"

namespace voxkiln {
namespace {

std::string describe(const Spacing& spacing) {
    std::vector<std::string> steps;
    for (const std::optional<double>& step : spacing) {
        steps.push_back(step ? formatNumber(*step, 7) : "unknown");
    }
    return spacing == Spacing{} ? "unknown" : join(steps, " x ") + " um (z, y, x)";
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
                                               {"Voxel size", describe(info.spacing)},
                                               {"In memory", formatBytes(info.bytes())}};
    addOriginRows(*source, rows);
    for (const std::string& notice : source->notices()) {
        rows.push_back({"Note", notice});
    }
    printResult(formatColumns(rows));
}

}  // namespace voxkiln
