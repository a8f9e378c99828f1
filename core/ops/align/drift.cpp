#include "core/ops/align/drift.h"

#include "core/base/error.h"
#include "core/ops/align/drift_tracker.h"
#include "core/ops/align/shift_table.h"
#include "core/ops/transform/frame_warps.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

Found driftRows(const VolumeInfo& stack, const std::vector<DriftStep>& steps,
                std::vector<std::string> notices) {
    ShiftTable table(stack, Motion::Translation);
    for (std::int64_t t = 0; t < stack.shape.t; ++t) {
        table.add({t, "all"}, translation(steps[t].offset).inverse(), steps[t].quality);
    }
    table.addSeconds();
    return table.found(std::move(notices));
}

Found measureDrift(const Inspection& inspection, const VolumeInfo& stack, std::int64_t channel) {
    const std::vector<DriftStep> steps = trackDrift(inspection, stack, channel);
    std::vector<std::string> unmatched;
    for (std::size_t t = 0; t < steps.size(); ++t) {
        if (!steps[t].quality) {
            unmatched.push_back(std::to_string(t));
        }
    }
    if (unmatched.size() == steps.size()) {
        throw Error(inspection.stepName + " finds nothing in channel " + std::to_string(channel) +
                    " that matches from one time point to the next; choose a channel with lasting structure");
    }
    std::vector<std::string> notices;
    if (!unmatched.empty()) {
        notices.push_back("nothing matches at time point " + listOfFew(unmatched) +
                          ", so the shift there is taken from the time points around.");
    }
    return driftRows(stack, steps, notices);
}

Finding findDrift(const Arguments& arguments) {
    const VolumeInfo& stack = arguments.wholeInput();
    const std::int64_t channel = channelSetting(arguments, "channel", stack);
    if (stack.shape.t == 1) {
        return {driftRows(stack, {{.quality = 1}}, {"the stack has one time point, so nothing moves."})};
    }
    return {
        driftRows(stack, std::vector<DriftStep>(stack.shape.t), {}),
        [stack, channel](const Inspection& inspection) { return measureDrift(inspection, stack, channel); },
        std::to_string(channel)};
}

Task prepareDrift(const Arguments& arguments) {
    TiledTask task = movedTask(arguments, arguments.found(), gridOfField(arguments, arguments.found()));
    task.overlay = {std::make_shared<const Task>(ofOtherFrame(task,
                                                              [](Frame frame) {
                                                                  return Frame{0, frame.c};
                                                              })),
                    std::make_shared<const Task>(task)};
    return task;
}

}  // namespace

Operation driftOperation() {
    return {
        .name = "drift",
        .label = "Correct drift",
        .family = kAlignFamily,
        .help = "Steadies a time-lapse, by shifting every time point onto the first.",
        .footprint = Footprint::Mapped,
        .parameters = withShiftTable(withSampling(
            {channelToMatchParameter(
                 "channel", "Follow channel",
                 "The channel in which the drift is measured, counted from 0. All channels are moved alike."),
             fieldParameter()})),
        .prepare = prepareDrift,
        .knownAnswer = {.settings = "field=common",
                        .input = known::texture,
                        .result = known::texture,
                        .tolerance = 0.01,
                        .timePoints = 2},
        .find = findDrift};
}

}  // namespace voxkiln
