#include "core/ops/denoise/noise_level.h"

#include <cmath>
#include <numeric>

#include "core/ops/noise/roughness.h"
#include "core/ops/noise/sample.h"

namespace voxkiln {
namespace {

/// Makes noise 1 everywhere. Above `knee` it is Anscombe's square root, and below it a straight line, so that
/// no value is lost if the camera was estimated badly.
struct Stabiliser {
    double knee = 0;
    double noise = 1;      ///< at the knee
    double curvature = 0;  ///< the gain over that noise

    static Stabiliser of(const CameraModel& camera) {
        // With fewer photons the root bends so sharply that averages come out wrong.
        constexpr double kFewestPhotons = 2;
        const double variance = std::max(camera.darkVariance, kFewestPhotons * camera.gain * camera.gain);
        if (!(variance > 0)) {
            return {};
        }
        const double rise = camera.gain > 0 ? (variance - camera.darkVariance) / camera.gain : 0;
        return {camera.dark + rise, std::sqrt(variance), camera.gain / std::sqrt(variance)};
    }

    double operator()(double value) const {
        const double above = (value - knee) / noise;
        return above > 0 ? 2 * above / (1 + std::sqrt(1 + curvature * above)) : above;
    }

    static constexpr std::string_view kForward = "2 * (a - p) / q / (1 + sqrt(1 + r * max((a - p) / q, 0)))";
    /// The mean of roots lies a quarter of a photon below the root of the mean, which the last term gives
    /// back.
    static constexpr std::string_view kBack =
        "p + q * (a + r / 4 * (max(a, 0) * max(a, 0) + clip(0.5 + 0.4 * a, 0, 1)))";
};

enum StrengthColumn { kStrengthInValues, kStrength, kKnee, kNoise, kCurvature, kSlope, kTails };

Stabiliser stabiliserFor(const Tile& tile) {
    return {tile.measuredValue(kKnee), tile.measuredValue(kNoise), tile.measuredValue(kCurvature)};
}

/// The steps between two blocks of one width, where the noise is 1.
struct Steps {
    static constexpr double kBinsPerUnit = 32;
    static constexpr double kLargest = 64;

    double count = 0;
    double squares = 0;
    double fourths = 0;
    std::vector<double> noiseBySize =
        std::vector<double>(static_cast<std::size_t>(kBinsPerUnit * kLargest) + 1);

    /// `variance` is that of the noise in the stack's own values.
    void add(double step, double variance) {
        ++count;
        squares += step * step;
        fourths += step * step * step * step;
        noiseBySize[static_cast<std::size_t>(kBinsPerUnit * std::min(std::abs(step), kLargest))] += variance;
    }

    /// From the step that half of the noise's power lies below, so that a few sharp edges do not count.
    double typicalSquare() const {
        constexpr double kMedianOfNormal = 0.6745;
        double half = std::accumulate(noiseBySize.begin(), noiseBySize.end(), 0.0) / 2;
        const auto bin =
            std::ranges::find_if(noiseBySize, [&](double noise) { return (half -= noise) <= 0; });
        return std::pow(
            (static_cast<double>(bin - noiseBySize.begin()) + 0.5) / kBinsPerUnit / kMedianOfNormal, 2);
    }
};

/// Noise hides a gentle slope between neighbours, and a wider step misses fine detail, so the largest counts.
Texture textureOf(const Sample& sample, const Stabiliser& stabiliser) {
    constexpr double kDoubt = 1.15;
    constexpr std::array<std::int64_t, 3> kWidths{1, 2, 4};
    std::array<Steps, kWidths.size()> all{};
    for (const FloatStack& original : sample.boxes) {
        FloatStack box = original;
        std::ranges::transform(box.values, box.values.begin(),
                               [&](float value) { return static_cast<float>(stabiliser(value)); });
        for (std::size_t index = 0; index < kWidths.size() && 2 * kWidths.at(index) <= box.size[kX];
             ++index) {
            const std::int64_t width = kWidths.at(index);
            const std::int64_t height = std::min(width, box.size[kY]);
            const float norm = 1 / std::sqrt(static_cast<float>(2 * width * height));
            Taps step{{{1}, std::vector(height, norm), std::vector(2 * width, 1.0F)}};
            std::fill_n(step[kX].begin(), width, -1.0F);
            const std::vector<float> steps = correlated(box, step).values;
            const std::vector<float> levels = correlated(original, meanUnder(step)).values;
            for (std::size_t at = 0; at < steps.size(); ++at) {
                if (!std::isnan(steps[at])) {
                    all.at(index).add(steps[at], sample.camera.varianceAt(levels[at]));
                }
            }
        }
    }
    // A wide dark field must not pass for the inside of a few dim objects.
    constexpr double kLeastSlopeInside = 0.25;
    Texture texture{.slope = 0.01, .slopeInside = kLeastSlopeInside};
    for (std::size_t index = 0; index < kWidths.size(); ++index) {
        const std::int64_t width = kWidths.at(index);
        const auto perSlope =
            static_cast<double>(width * width * width * std::min(width, sample.boxes.front().size[kY])) / 2;
        texture.slope = std::fmax(
            texture.slope, std::sqrt((all.at(index).squares / all.at(index).count - kDoubt) / perSlope));
        texture.slopeInside =
            std::fmax(texture.slopeInside, std::sqrt((all.at(index).typicalSquare() - kDoubt) / perSlope));
    }
    texture.slopeInside = std::min(texture.slopeInside, texture.slope);
    const double second = all.back().squares / all.back().count;
    texture.tails = std::fmax(
        (all.back().fourths / all.back().count - 6 * second + 3) / std::pow(std::max(second - 1, 0.05), 2),
        3);
    return texture;
}

Measurement measurementFor(const Arguments& arguments, const Denoiser& denoiser) {
    const auto measure = [name = denoiser.strength, best = denoiser.bestStrength,
                          amount = arguments.number("amount")](Context&, const Sample& sample, const Tile&) {
        const Stabiliser stabiliser = Stabiliser::of(sample.camera);
        const double noise = std::sqrt(sample.camera.varianceAt(sample.camera.mean));
        const Texture texture = textureOf(sample, stabiliser);
        const double strength = noise > 0 ? amount * best(texture) : 0;
        return Table{{name, "strength", "knee", "noise", "curvature", "slope", "tails"},
                     {{strength * noise, strength, stabiliser.knee, stabiliser.noise, stabiliser.curvature,
                       texture.slope, texture.tails}}};
    };
    return {.how = Measurement::Sampled{measure},
            .scope = arguments.choice<Scope>("scope"),
            .reportedColumns = 1};
}

}  // namespace

Parameter strengthParameter(const std::string& name, const std::string& label, const std::string& help) {
    return {.name = name,
            .label = label,
            .help = help + " If it is not given, it follows the noise, which grows with the brightness.",
            .limits = {0, 1e18},
            .isIntensity = true,
            .isDifference = true};
}

std::vector<Parameter> withNoiseModel(std::vector<Parameter> own) {
    Parameter scope = scopeParameter();
    scope.onlyWith = own.front().name + "=";
    own.insert(own.begin() + 1,
               {.name = "amount",
                .label = "Amount",
                .help = "Above 1, it smooths more than the noise calls for, and below 1 less.",
                .defaultValue = "1",
                .limits = {0, 100},
                .slider = {0.2, 3},
                .onlyWith = scope.onlyWith});
    own.push_back(
        {.name = "shot_noise",
         .label = "Even out shot noise",
         .help = "For a strength that you give. It then applies to 2 sqrt(v + 3/8), where photon counts "
                 "have a noise of 1.",
         .kind = ParameterKind::Flag,
         .defaultValue = "false",
         .advanced = true});
    own.push_back(scope);
    return own;
}

TiledTask denoisingTask(const Arguments& arguments, const Denoiser& denoiser) {
    Composition steps(arguments.inputs(), denoiser.mode);
    if (!arguments.has(denoiser.strength)) {
        const Composition::Constants constants = [](const Tile& tile) {
            const Stabiliser own = stabiliserFor(tile);
            return std::array<double, 4>{own.knee, own.noise, own.curvature};
        };
        denoiser.add(steps, steps.formula(Stabiliser::kForward, {0}, constants), [](const Tile& tile) {
            return Evened{tile.measuredValue(kStrength), stabiliserFor(tile),
                          Texture{tile.measuredValue(kSlope), tile.measuredValue(kTails)}};
        });
        steps.formula(Stabiliser::kBack, {steps.last()}, constants);
        TiledTask task = steps.task(arguments);
        task.measurement = measurementFor(arguments, denoiser);
        return task;
    }
    const bool takesRoots = arguments.flag("shot_noise");
    const Evened given{arguments.number(denoiser.strength), [takesRoots](double value) {
                           return takesRoots ? 2 * std::sqrt(std::max(value + 0.375, 0.0)) : value;
                       }};
    denoiser.add(steps, takesRoots ? steps.formula("2 * sqrt(max(a + 0.375, 0))", {0}) : 0,
                 [given](const Tile&) { return Evened(given); });
    if (takesRoots) {
        steps.formula("a * a / 4 - 0.375", {steps.last()});
    }
    return steps.task(arguments);
}

}  // namespace voxkiln
