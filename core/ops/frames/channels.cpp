#include "core/ops/frames/channels.h"

#include "core/base/error.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/declare.h"
#include "core/ops/segment/declare.h"

namespace voxkiln {
namespace {

/// Each channel of the result is a copy of what its entry in `origins` reads.
Task channelCopyTask(const Arguments& arguments, const VolumeInfo& result,
                     std::vector<std::function<Reading(Frame)>> origins) {
    if (result.shape.c > kMostChannels) {
        throw UsageError("a stack may have " + std::to_string(kMostChannels) + " channels at most");
    }
    TiledTask task = conversionTask(result, arguments.resultType(result.dtype));
    task.mixesChannels = true;
    task.readings = [origins = std::move(origins)](Frame frame) {
        return std::vector{origins[frame.c](frame)};
    };
    return task;
}

Task prepareSelectChannels(const Arguments& arguments) {
    const std::vector<std::int64_t> kept = arguments.indices("keep");
    std::vector<std::function<Reading(Frame)>> origins;
    origins.reserve(kept.size());
    for (const std::int64_t channel : kept) {
        origins.push_back(alongside(arguments, 0, channel));
    }
    return channelCopyTask(arguments, arguments.wholeInput().withChannels(kept), origins);
}

Task prepareMergeChannels(const Arguments& arguments) {
    requireSameGrid(arguments);
    VolumeInfo merged = arguments.wholeInput();
    merged.dtype = commonType(merged.dtype, arguments.input(1).dtype);
    merged.channelNames.clear();
    merged.channelColours.clear();
    std::vector<Content> contents;
    std::vector<Optics> optics;
    std::vector<std::pair<const Recorded*, std::int64_t>> regions;
    std::vector<std::function<Reading(Frame)>> origins;
    for (const std::size_t input : {0, 1}) {
        const VolumeInfo& own = arguments.wholeInput(input);
        for (std::int64_t c = 0; c < own.shape.c; ++c) {
            merged.channelNames.push_back(own.channelNames.empty() ? "" : own.channelNames[c]);
            merged.channelColours.push_back(own.channelColours.empty() ? std::nullopt
                                                                       : own.channelColours[c]);
            contents.push_back(own.content[c]);
            optics.push_back(own.optics[c]);
            regions.emplace_back(&own.recorded, c);
            origins.push_back(alongside(arguments, input, c));
        }
    }
    merged.shape.c = std::ssize(origins);
    merged.content = PerChannel(contents);
    merged.optics = PerChannel(optics);
    merged.recorded = Recorded::ofChannels(regions);
    if (std::ranges::all_of(merged.channelNames, &std::string::empty)) {
        merged.channelNames.clear();
    }
    if (std::ranges::count(merged.channelColours, std::optional<Colour>()) == merged.shape.c) {
        merged.channelColours.clear();
    }
    return channelCopyTask(arguments, merged, origins);
}

}  // namespace

Operation selectChannelsOperation() {
    return {.name = "select_channels",
            .label = "Select channels",
            .family = "Channels and time",
            .help = "Keeps some of the channels, in any order.",
            .parameters = {{.name = "keep",
                            .label = "Keep",
                            .help = "The channels, counted from 0, in the order that they are to have.",
                            .kind = ParameterKind::Indices,
                            .defaultValue = "0",
                            .isOrdered = true}},
            .prepare = prepareSelectChannels,
            .knownAnswer =
                {"keep=1", known::ramp, known::ramp, 0, {"subtract other=7", "merge_channels other=source"}},
            .alsoTakes = {kSpecialDTypes.begin(), kSpecialDTypes.end()}};
}

Operation mergeChannelsOperation() {
    return {.name = "merge_channels",
            .label = "Merge channels",
            .family = "Channels and time",
            .help = "Adds the channels of another stack after its own, in a type that holds both.",
            .parameters = {{.name = "other",
                            .label = "Other stack",
                            .help = "A file, an earlier step's id or source.",
                            .kind = ParameterKind::Input,
                            .required = true,
                            .isPaired = true}},
            .prepare = prepareMergeChannels,
            .knownAnswer = {"other=source",
                            known::ramp,
                            [](double, double, double) { return 7.0; },
                            0,
                            {"subtract other=7"},
                            {"expression formula=c1-c0"}}};
}

}  // namespace voxkiln
