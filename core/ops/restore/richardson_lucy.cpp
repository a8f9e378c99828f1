#include "core/ops/restore/richardson_lucy.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/declare.h"
#include "core/ops/engine/gaps.h"
#include "core/ops/engine/reduce.h"
#include "core/ops/engine/region.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/restore/deconvolver.h"
#include "core/ops/restore/signal_spectrum.h"
#include "core/volume/finest_spacing.h"

namespace voxkiln {
namespace {

OverlappingBlocks lucyBlocks(const Index3& size, const Index3& psfSize, const RichardsonLucy& settings) {
    return {size,
            psfSize,
            {settings.periodic ? std::optional(BorderMode::Wrap) : std::nullopt, true},
            settings.blocks};
}

/// Each step multiplies the estimate u by 1 + At(y / Au - 1) / At(1). That is the usual At(y / Au) / At(1),
/// in a form that keeps its digits where At(1) is small, and in which a missing voxel is simply left out.
class LucySolver {
public:
    LucySolver(const Deconvolver& engine, const OverlappingBlocks& blocks, const Psf& psf,
               const RichardsonLucy& settings)
        : engine_(engine),
          settings_(settings),
          floor_(std::min(settings.pace.floor, settings.background)),
          pedestal_(static_cast<float>(settings.background - floor_)),
          observed_(engine.newField()),
          estimate_(engine.newField()) {
        if (!blocks.isCirculant()) {
            seen_ = engine.newField();
            engine.loadOnes(seen_);
            engine.blurAdjoint(seen_);
        }
        if (settings.tvWeight > 0) {
            divisors_ = engine.newField();
        }
        if (settings.acceleration == RichardsonLucy::Acceleration::WienerButterworth) {
            backProjector_ = {settings.wienerWeight, true,
                              [widths = psf.widths()](Axis axis, double frequency) {
                                  return std::pow(frequency * widths[axis], 2);
                              }};
        }
    }

    static int fieldsFor(const OverlappingBlocks& blocks, const RichardsonLucy& settings) {
        return 3 + (blocks.isCirculant() ? 0 : 1) + (settings.tvWeight > 0 ? 1 : 0) +
               (settings.acceleration == RichardsonLucy::Acceleration::BiggsAndrews ? 3 : 0) +
               (settings.acceleration == RichardsonLucy::Acceleration::Paced ? 1 : 0);
    }

    /// `read` is the box of the stack that the window reads.
    DeviceArray solve(const Patch& input, const Box3& window, const Box3& read) {
        // They make room for the start.
        work_ = earlier_ = changes_[0] = changes_[1] = {};
        engine_.load(input, window, {std::nanf(""), static_cast<float>(floor_), 0}, observed_);
        const auto [sum, count] = engine_.sums(observed_);
        if (!(sum / count > kFaintest)) {
            return observed_;
        }
        mean_ = std::max(static_cast<float>(sum / count - pedestal_), kLeastOfPedestal * pedestal_);
        if (settings_.pace.startSigma) {
            startFromStack(input, window, read, *settings_.pace.startSigma);
        } else {
            work_ = engine_.newField();
        }
        if (settings_.acceleration == RichardsonLucy::Acceleration::BiggsAndrews) {
            changes_ = {engine_.newField(), engine_.newField()};
        }
        if (changes_[0].buffer || settings_.pace.momentum > 0) {
            earlier_ = engine_.newField();
        }
        // Sharp steps add light, which a plain one takes back.
        const int steps = settings_.iterations + (isSharp(settings_.iterations - 1) ? 1 : 0);
        for (int iteration = 0; iteration < steps; ++iteration) {
            improve(iteration, iteration + 1 == steps);
            if (earlier_.buffer && iteration + 1 < steps) {
                extrapolate(iteration);
            }
        }
        return work_;
    }

private:
    /// Below this mean, the limits that follow from it would not be normal floats.
    static constexpr float kFaintest = 1e-30F;
    /// Shares of the mean: the least divisor, and the slope below which total variation lets go.
    static constexpr float kLeastBlurred = 1e-6F;
    static constexpr float kGentleSlope = 1e-2F;
    /// The back projector rings at the stack's edge unless plain steps have first filled in what lies beyond.
    static constexpr int kPlainSteps = 2;
    /// Its negative lobes would also set voxels to 0, from where no step brings them back.
    static constexpr float kLeastSharpFactor = 0.1F;

    /// No step brings a voxel back from 0.
    static constexpr float kLeastStart = 0.02F;
    static constexpr float kLeastOfPedestal = 1e-4F;

    bool isSharp(int iteration) const {
        return backProjector_.term && iteration >= kPlainSteps && iteration < settings_.iterations;
    }

    void startFromStack(const Patch& input, const Box3& window, const Box3& read, const Vector3& sigma) {
        Context& context = engine_.context();
        // From the window's own voxels alone, so that no tile's size matters.
        DeviceArray start = convert(context, input.array, {read.relativeTo(input.box), DType::Float32});
        if (!isInteger(input.array.dtype) && !isAllFinite(context, start)) {
            start = withGapsFilled(context, {start, read}, read, {{}, {}}).array;
        }
        start = gaussian(context, start, sigma, 3);
        work_ = engine_.newField();
        for (const DeviceArray& field : {estimate_, work_}) {
            engine_.load({start, read}, window,
                         {0, static_cast<float>(settings_.background), kLeastStart * mean_, true}, field);
        }
    }

    void improve(int iteration, bool isLast) {
        // Blurring leaves the flat start as it is.
        const float start = iteration == 0 && !settings_.pace.startSigma ? mean_ : 0;
        if (start == 0) {
            engine_.blur(work_);
        }
        engine_.run("compare", {work_, observed_, start, pedestal_, kLeastBlurred * mean_, engine_.size(),
                                engine_.width()});
        if (isSharp(iteration)) {
            engine_.unblur(work_, backProjector_);
        } else {
            engine_.blurAdjoint(work_);
        }
        const bool regularises = divisors_.buffer && iteration > 0;
        if (regularises) {
            findDivisors();
        }
        std::swap(changes_[0], changes_[1]);
        engine_.run(
            "correct",
            {work_, estimate_, isSharp(iteration) ? nullptr : seen_.buffer,
             regularises ? divisors_.buffer : nullptr, changes_[0], start,
             static_cast<float>(settings_.pace.stride),
             isLast && settings_.pace.keepsBackground ? static_cast<float>(settings_.background) : 0.0F,
             isSharp(iteration) ? kLeastSharpFactor : 0.0F, 1 / mean_, engine_.size(), engine_.width()});
    }

    void findDivisors() const {
        const auto along = [&](Axis axis) {
            return static_cast<float>(std::ranges::min(settings_.spacing) / settings_.spacing[axis]);
        };
        engine_.run("variation_divisors",
                    {estimate_, divisors_, static_cast<float>(settings_.tvWeight), 1 / (kGentleSlope * mean_),
                     along(kZ), along(kY), along(kX), engine_.step(), engine_.size(), engine_.width()},
                    200);
    }

    void extrapolate(int iteration) const {
        // Nesterov's limit costs no speed, and keeps neighbouring blocks in step, which halves the seams.
        const double most = iteration / (iteration + 3.0);
        double share = std::min(most, settings_.pace.momentum);
        if (iteration > 0 && changes_[0].buffer) {
            const auto [overlap, norm] = engine_.sums(observed_, changes_[0], changes_[1]);
            share = norm > 0 ? std::clamp(overlap / norm, 0.0, most) : 0;
        }
        engine_.run("extrapolate",
                    {work_, estimate_, earlier_, static_cast<float>(share), engine_.size(), engine_.width()});
    }

    const Deconvolver& engine_;
    const RichardsonLucy& settings_;
    double floor_;
    float pedestal_;  ///< what is left of the background above the floor
    DeviceArray observed_;
    DeviceArray estimate_;
    DeviceArray work_;
    DeviceArray seen_;  ///< the share of each voxel's light that falls into the window
    DeviceArray divisors_;
    DeviceArray earlier_;                 ///< the estimate of the step before
    std::array<DeviceArray, 2> changes_;  ///< what the last two steps did, the latest first
    Deconvolver::Inverse backProjector_;
    float mean_ = 0;
};

DeviceArray lucyInBlocks(Context& context, const Patch& input, const OverlappingBlocks& blocks,
                         const Psf& psf, const RichardsonLucy& settings, const Output& output,
                         const Region& region = {{}, {}}) {
    const Deconvolver engine(context, blocks, psf,
                             settings.acceleration != RichardsonLucy::Acceleration::WienerButterworth);
    LucySolver solver(engine, blocks, psf, settings);
    return engine.eachBlock(output, [&](const Box3& window) {
        const Box3 read = blocks.boxReadFor(window);
        return solver.solve(region.holds(read) ? input : withGapsAsNan(context, input, read, region), window,
                            read);
    });
}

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
        return LucySolver::fieldsFor(chosen, settings);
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

DeviceArray richardsonLucy(Context& context, const DeviceArray& input, const Psf& psf,
                           const RichardsonLucy& settings, const Output& output) {
    if (settings.iterations < 1) {
        throw UsageError("Richardson-Lucy needs at least one iteration");
    }
    return lucyInBlocks(context, {input, input.box()}, lucyBlocks(input.size, psf.weights.size, settings),
                        psf, settings, output);
}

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
              .help = "With auto, the start and the pace follow the noise, so that 20 iterations end near "
                      "the truth. The others are the textbook methods, from a flat start.",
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
