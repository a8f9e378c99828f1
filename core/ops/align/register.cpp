#include "core/ops/align/register.h"

#include "core/base/error.h"
#include "core/ops/align/match.h"
#include "core/ops/align/shift_table.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/declare.h"
#include "core/ops/transform/frame_warps.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

/// Without to_channel=, the channel with the same number, or the only one.
std::int64_t channelOfTarget(const Arguments& arguments) {
    const VolumeInfo& target = arguments.input(1);
    return arguments.has("to_channel") ? channelSetting(arguments, "to_channel", target)
           : target.shape.c == 1       ? 0
                                       : channelSetting(arguments, "channel", target);
}

struct StackSearch {
    VolumeInfo moving;
    VolumeInfo fixed;
    std::int64_t channel = 0;
    std::function<Reading(Frame)> target;
    Motion motion = Motion::Translation;

    /// Middle on middle, and turned as the files say.
    Placement guess() const {
        const bool isOriented = motion != Motion::Translation && moving.world && fixed.world &&
                                moving.shape.space[kZ] >= kFewestPlanesToMatchDepth;
        Placement turn = isOriented ? moving.world.value_or(World()).fromSource.inverse().after(
                                          fixed.world.value_or(World()).fromSource)
                                    : Placement();
        if (moving.shape.space[kZ] < kFewestPlanesToMatchDepth) {
            turn.rows[kZ][kZ] = moving.placement.steps()[kZ] / fixed.placement.steps()[kZ];
        }
        const Vector3 from = turn.apply(fixed.placement.apply(middleOf(fixed.shape.space)));
        return translation(moving.placement.apply(middleOf(moving.shape.space)))
            .after(translation(from).inverse())
            .after(turn);
    }

    Found operator()(const Inspection& inspection) const {
        const Scales scales = Scales::forPair(Excerpt::of(fixed, {}), Excerpt::of(moving, {}), true);
        ShiftTable table(moving, motion);
        Pyramid held;
        for (std::int64_t t = 0; t < moving.shape.t; ++t) {
            if (t < fixed.shape.t) {
                held = buildPyramid(inspection, Excerpt::of(fixed, target({t, 0})), scales, Role::Fixed);
            }
            const Pyramid own =
                buildPyramid(inspection, Excerpt::of(moving, {0, {t, channel}}), scales, Role::Moving);
            const std::optional<Match> match =
                findMatch(inspection.context, held, own, scales,
                          {motion, guess(), {HUGE_VAL, HUGE_VAL, HUGE_VAL}, motion != Motion::Translation});
            if (!match) {
                throw Error(inspection.stepName + " finds no way in which the two stacks match" +
                            (moving.shape.t > 1 ? " at time point " + std::to_string(t) : "") +
                            "; check the channels and the voxel sizes" +
                            (motion == Motion::Translation ? ", or try model=rigid if one is turned" : ""));
            }
            table.add({moving.shape.t > 1 ? Table::Cell(t) : "all", "all"}, match->toMoving.inverse(),
                      match->quality);
            inspection.reportDone(static_cast<double>(t + 1) / static_cast<double>(moving.shape.t));
        }
        table.addSeconds();
        return table.found();
    }
};

Finding findRegistration(const Arguments& arguments) {
    const VolumeInfo& moving = arguments.wholeInput();
    const VolumeInfo& fixed = arguments.wholeInput(1);
    requireComparableVoxels(moving, fixed);
    const std::int64_t planes = moving.shape.space[kZ];
    const std::int64_t targetPlanes = fixed.shape.space[kZ];
    if (planes != targetPlanes && std::min(planes, targetPlanes) < kFewestPlanesToMatchDepth) {
        throw UsageError("the stacks have " + std::to_string(planes) + " and " +
                         std::to_string(targetPlanes) + " planes; both need at least " +
                         std::to_string(kFewestPlanesToMatchDepth) +
                         ", or the same number, as after a projection");
    }
    const std::int64_t targetChannel = channelOfTarget(arguments);
    const StackSearch search{moving, fixed, channelSetting(arguments, "channel", moving),
                             alongside(arguments, 1, targetChannel), arguments.choice<Motion>("model")};
    ShiftTable standIn(moving, search.motion);
    standIn.add({"all", "all"}, {}, {});
    return {standIn.found(), search,
            std::to_string(search.channel) + arguments.text("model") + std::to_string(targetChannel)};
}

Task prepareRegister(const Arguments& arguments) {
    TiledTask task = movedTask(arguments, arguments.found(), arguments.input(1));
    VolumeInfo target = task.result;
    target.dtype = arguments.input(1).dtype;
    target.recorded = {};
    TiledTask shown = conversionTask(target, target.dtype);
    shown.readings = readingsOf({alongside(arguments, 1, channelOfTarget(arguments))});
    const std::int64_t channel = channelSetting(arguments, "channel", arguments.input());
    task.overlay = {std::make_shared<const Task>(shown),
                    std::make_shared<const Task>(ofOtherFrame(task, [channel](Frame frame) {
                        return Frame{frame.t, channel};
                    }))};
    return task;
}

}  // namespace

Operation registerOperation() {
    Parameter targetChannel = channelToMatchParameter(
        "to_channel", "Its channel",
        "The channel of the other stack to compare with, if that has another number.");
    targetChannel.defaultValue.clear();
    targetChannel.advanced = true;
    return {
        .name = "register",
        .label = "Register to a stack",
        .family = kAlignFamily,
        .help = "Moves the specimen onto the same one in another stack, and gives it that stack's voxels.",
        .footprint = Footprint::Mapped,
        .parameters = withShiftTable(withSampling(
            {{.name = "to",
              .label = "Onto",
              .help = "The stack that stays where it is: a file, an earlier step's id or source.",
              .kind = ParameterKind::Input,
              .required = true},
             motionParameter("Translation only shifts. Rigid also turns. Affine also stretches and shears."),
             channelToMatchParameter(
                 "channel", "Compare channel",
                 "The channel that is compared, counted from 0. All channels are moved alike."),
             targetChannel})),
        .prepare = prepareRegister,
        .knownAnswer = {"to=source table=shifts",
                        known::texture,
                        [](double, double, double column) {
                            return column < 2 || column > 4
                                       ? std::nan("")
                                       : std::array{-1, 2, -5}.at(static_cast<std::size_t>(column) - 2);
                        },
                        0.2,
                        {"shift offset=1,-2,5"}},
        .find = findRegistration};
}

}  // namespace voxkiln
