#include "core/ops/restore/richardson_lucy.h"

#include <algorithm>
#include <cmath>

#include "core/ops/declare.h"
#include "core/ops/engine/gaps.h"
#include "core/ops/engine/region.h"
#include "core/ops/restore/deconvolver.h"
#include "core/ops/restore/signal_spectrum.h"
#include "core/volume/finest_spacing.h"

namespace voxkiln {
namespace {

/// The pace is set for so many iterations. Others then go less far, or farther.
constexpr double kUsualIterations = 20;

enum PaceColumn { kPaceBackground, kPlainStepsWanted, kStartSigma, kPaceFloor };

Measurement paceMeasurement(const Arguments& arguments, const PsfChoice& psf) {
    const auto given =
        arguments.has("background") ? std::optional(arguments.number("background")) : std::nullopt;
    const auto measure = [=, proportions = proportionsOf(arguments.input())](
                             Context& context, const Sample& sample, const Tile& tile) {
        const CameraModel& camera = sample.camera;
        const auto [sigma, steps] =
            SignalSpectrum(sample, psf.make(context, tile), proportions).bestSchedule();
        // Read noise weighs as much as so many photons more would. No voxel of the dark may fall below the
        // floor.
        const double silent = camera.gain > 0 ? camera.dark - camera.darkVariance / camera.gain : 0;
        const double floor =
            std::min(std::max(silent, 0.0), camera.dark - 3 * std::sqrt(camera.darkVariance));
        return Table{{"background", "steps", "sigma", "floor"},
                     {{given.value_or(camera.offset), steps, sigma, floor}}};
    };
    return {
        .how = Measurement::Sampled{measure}, .scope = Scope::Channel, .reportedColumns = given ? 0U : 1U};
}

RichardsonLucy paced(RichardsonLucy settings, const Tile& tile, const VolumeInfo& input) {
    // Steps that cannot go below 0 bear a little more than the linear ones of the schedule.
    const double speed = 1.3 * tile.measuredValue(kPlainStepsWanted) / kUsualIterations;
    Vector3 sigma = proportionsOf(input);
    for (const Axis axis : kAxes) {
        sigma[axis] *= input.shape.space[axis] > 1 ? tile.measuredValue(kStartSigma) : 0;
    }
    settings.background = tile.measuredValue(kPaceBackground);
    settings.pace = {tile.measuredValue(kPaceFloor), sigma, std::min(speed, 1.0),
                     std::max(1 - 1 / speed, 0.0), settings.pace.keepsBackground};
    return settings;
}

Task prepareRichardsonLucy(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    const bool isPaced = arguments.text("acceleration") == "auto";
    BlockWishes wishes = blockWishesOf(arguments);
    wishes.shareOfUsualSize = isPaced ? 6.0 / 7 : 1;
    const RichardsonLucy settings{
        .iterations = static_cast<int>(arguments.number("iterations")),
        .acceleration = arguments.choice<RichardsonLucy::Acceleration>("acceleration"),
        .background = arguments.has("background") ? arguments.number("background") : 0,
        .tvWeight = arguments.number("tv"),
        .spacing = input.placement.steps(),
        .wienerWeight = arguments.number("wiener_weight"),
        .periodic = arguments.flag("periodic"),
        .blocks = wishes,
        .pace = {.keepsBackground = !arguments.has("background")}};
    const PsfChoice psf = PsfChoice::of(arguments);
    const OverlappingBlocks blocks = lucyBlocks(input.shape.space, psf.size, settings);
    TiledTask task = deconvolutionTask(arguments, blocks, psf, [settings](const OverlappingBlocks& chosen) {
        return lucyFields(chosen, settings);
    });
    task.run = [=](Context& context, const Tile& tile) {
        return lucyInBlocks(context, tile.inputs[0], blocks, *psf.forTile(context, tile),
                            isPaced ? paced(settings, tile, input) : settings,
                            {tile.box, tile.dtype, tile.clipFlag}, {input.recorded, tile.frame});
    };
    if (isPaced) {
        task.measurement = paceMeasurement(arguments, psf);
    }
    clearOutsideRecorded(task);
    return task;
}

/// n steps turn one bright voxel into the n-th power of the PSF.
double pointAfterFourSteps(double z, double y, double x) {
    return known::point(z, y, 143) * std::exp(-(x - 143) * (x - 143) / 2) / std::sqrt(2 * std::numbers::pi);
}

}  // namespace

Operation richardsonLucyOperation() {
    return {
        .name = "richardson_lucy",
        .label = "Deconvolve (Richardson-Lucy)",
        .family = "Restore",
        .help =
            "Undoes the microscope's blur step by step. It needs the image of a bead, or the objective's NA.",
        .footprint = Footprint::Blocks,
        .parameters = withBlocks(withPsf(
            {{.name = "iterations",
              .label = "Iterations",
              .help = "More are sharper, until noise takes over.",
              .defaultValue = "20",
              .limits = {1, 100000},
              .slider = {1, 100},
              .isWhole = true},
             {.name = "background",
              .label = "Background",
              .help = "The camera's offset. If you give it, the result is without it. If not, the automatic "
                      "pace estimates it, and the result keeps it.",
              .limits = {-1e38, 1e38},
              .isIntensity = true},
             {.name = "acceleration",
              .label = "Acceleration",
              .help = "With auto, it goes slowly in a noisy stack and fast in a bright one, so that 20 "
                      "iterations suit most stacks. The others are the textbook methods, from a flat start.",
              .kind = ParameterKind::Choice,
              .defaultValue = "auto",
              .choices = {"none", "biggs_andrews", "wiener_butterworth", "auto"}},
             {.name = "wiener_weight",
              .label = "Wiener weight",
              .help = "Less is quicker, but rings and lets more noise through.",
              .defaultValue = "0.1",
              .limits = {0.001, 10},
              .slider = {0.02, 0.5},
              .advanced = true,
              .onlyWith = "acceleration=wiener_butterworth"},
             {.name = "tv",
              .label = "Total variation",
              .help = "Holds noise back and keeps edges. About 0.002 is usual.",
              .defaultValue = "0",
              .limits = {0, 0.1},
              .slider = {0, 0.02},
              .advanced = true},
             {.name = "periodic",
              .label = "Periodic",
              .help = "Takes the stack to repeat, instead of estimating what lies beyond its edge. That is "
                      "quicker, but opposite faces leak into each other.",
              .kind = ParameterKind::Flag,
              .defaultValue = "false",
              .advanced = true}})),
        .prepare = prepareRichardsonLucy,
        .knownAnswer = {"model=gaussian sigma=0,0,2 iterations=4 acceleration=none", known::point,
                        pointAfterFourSteps, 0.5},
        .upgrade = [](std::map<std::string, std::string>& settings, int version) {
            keepEarlierOptics(settings, version);
            if (version == 1) {
                settings.emplace("acceleration", "none");
            }
        }};
}

}  // namespace voxkiln
