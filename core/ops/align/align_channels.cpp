#include "core/ops/align/align_channels.h"

#include "core/base/error.h"
#include "core/ops/align/match.h"
#include "core/ops/align/shift_table.h"
#include "core/ops/transform/frame_warps.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

struct ChannelSearch {
    VolumeInfo stack;  ///< in which the shifts are measured
    std::size_t input = 0;
    std::int64_t reference = 0;
    Motion motion = Motion::Translation;

    /// With no shift for the channels that have no match.
    Found rows(const std::map<std::int64_t, Match>& matches, std::vector<std::string> notices) const {
        ShiftTable table(stack, motion);
        for (std::int64_t c = 0; c < stack.shape.c; ++c) {
            const auto match = matches.find(c);
            if (match != matches.end()) {
                table.add({"all", c}, match->second.toMoving.inverse(), match->second.quality);
            } else {
                table.add({"all", c}, {}, c == reference ? std::optional(1.0) : std::nullopt);
            }
        }
        return table.found(std::move(notices));
    }

    Found operator()(const Inspection& inspection) const {
        const auto excerptOf = [&](std::int64_t c) { return Excerpt::of(stack, {input, {0, c}}); };
        const Scales scales = Scales::forPair(excerptOf(reference), excerptOf(reference), true);
        const Pyramid fixed = buildPyramid(inspection, excerptOf(reference), scales, Role::Fixed);
        std::map<std::int64_t, Match> matches;
        std::vector<std::string> unmatched;
        for (std::int64_t c = 0; c < stack.shape.c; ++c) {
            inspection.reportDone(static_cast<double>(c) / static_cast<double>(stack.shape.c));
            if (c == reference) {
                continue;
            }
            const Pyramid moving = buildPyramid(inspection, excerptOf(c), scales, Role::Moving);
            if (const auto match =
                    findMatch(inspection.context, fixed, moving, scales,
                              {.motion = motion, .reach = reachWithin(stack, 0.3), .keepsPlanes = true})) {
                matches[c] = *match;
            } else {
                unmatched.push_back(std::to_string(c));
            }
        }
        const std::string none = "nothing in channel " + (unmatched.empty() ? "" : listOfFew(unmatched)) +
                                 " that matches channel " + std::to_string(reference);
        if (matches.empty()) {
            throw Error(inspection.stepName + " finds " + none +
                        "; measure the shift on beads that show in all channels, with beads=");
        }
        return rows(matches, unmatched.empty()
                                 ? std::vector<std::string>()
                                 : std::vector{"there is " + none +
                                               ", so that is not moved; beads= can tell its shift."});
    }
};

Finding findChannelShifts(const Arguments& arguments) {
    const VolumeInfo& own = arguments.wholeInput();
    const std::size_t input = arguments.has("beads") ? 1 : 0;
    const ChannelSearch search{arguments.wholeInput(input), input, channelSetting(arguments, "to", own),
                               arguments.choice<Motion>("model")};
    if (search.stack.shape.c != own.shape.c) {
        throw UsageError("the stack of beads has " + std::to_string(search.stack.shape.c) +
                         " channels; it must have the same " + std::to_string(own.shape.c) + " as the stack");
    }
    requireComparableVoxels(own, search.stack);
    if (own.shape.c == 1) {
        return {search.rows({}, {"the stack has one channel, so nothing moves."})};
    }
    return {search.rows({}, {}), search, std::to_string(search.reference) + arguments.text("model")};
}

Task prepareAlignChannels(const Arguments& arguments) {
    TiledTask task = movedTask(arguments, arguments.found(), arguments.input());
    const std::int64_t reference = channelSetting(arguments, "to", arguments.input());
    const std::int64_t other = (reference + 1) % arguments.input().shape.c;
    task.overlay = {std::make_shared<const Task>(ofOtherFrame(task,
                                                              [=](Frame frame) {
                                                                  return Frame{frame.t, reference};
                                                              })),
                    std::make_shared<const Task>(ofOtherFrame(task, [=](Frame frame) {
                        return Frame{frame.t, frame.c == reference ? other : frame.c};
                    }))};
    return task;
}

}  // namespace

Operation alignChannelsOperation() {
    return {
        .name = "align_channels",
        .label = "Align channels",
        .family = kAlignFamily,
        .help =
            "Removes the chromatic shift between channels, which it measures in the first time point or on "
            "beads.",
        .footprint = Footprint::Mapped,
        .parameters = withShiftTable(withSampling(
            {channelToMatchParameter("to", "Onto channel",
                                     "The channel that stays where it is, counted from 0."),
             motionParameter(
                 "Rigid also turns the planes, as between two cameras. Affine also corrects a difference in "
                 "magnification."),
             {.name = "beads",
              .label = "Beads",
              .help = "A stack of beads that show in all channels, to measure in place of the specimen.",
              .kind = ParameterKind::Input,
              .advanced = true}})),
        .prepare = prepareAlignChannels,
        .knownAnswer = {"table=shifts",
                        known::texture,
                        [](double, double row, double column) {
                            return column < 2 || column > 4
                                       ? std::nan("")
                                       : row * std::array{1, -2, 5}.at(static_cast<std::size_t>(column) - 2);
                        },
                        0.2,
                        {"shift offset=1,-2,5", "merge_channels other=source"}},
        .find = findChannelShifts};
}

}  // namespace voxkiln
