#include "core/ops/denoise/noise_level.h"

namespace voxkiln {
namespace {

/// The input, or its Anscombe transform.
Composition::Value addStabilised(Composition& steps, bool stabilises) {
    return stabilises ? steps.formula("2 * sqrt(max(a + 0.375, 0))", {0}) : 0;
}

/// Second differences along y and x, scaled to keep the level of white noise. They skip a voxel, because real
/// noise is shared between neighbours, which hides most of it from the textbook estimators.
SeparableFilter noiseFilter(const Index3& size) {
    const float unit = 1 / std::sqrt(6.0F);
    const auto along = [&](Axis axis) {
        return size[axis] > 1 ? std::vector{unit, 0.0F, -2 * unit, 0.0F, unit} : std::vector{1.0F};
    };
    return SeparableFilter::weighted({std::vector{1.0F}, along(kY), along(kX)}, {});
}

/// Noise grows with the signal, so each voxel counts by its brightness above the darkest.
Measurement noiseMeasurement(const Arguments& arguments, const std::string& strength, double perNoise) {
    Measurement::Scanned noise;
    for (const char* formula : {"a", "b * b", "a * b * b"}) {
        Composition steps(arguments.inputs(), BorderMode::Reflect);
        const Composition::Value signal = steps.gapsAsNan(addStabilised(steps, arguments.flag("shot_noise")));
        // Where either is not finite, all three leave the voxel out.
        steps.formula(std::string(formula) + " + 0 * a * b",
                      {signal, steps.separable(signal, noiseFilter(arguments.input().shape.space))});
        noise.probes.push_back(std::make_shared<const Task>(steps.task()));
    }
    noise.measure = [strength, perNoise](Context& context, const std::vector<Scan>& scans) {
        const Summary signal = summarise(context, DType::Float32, scans[0]);
        const double power = summarise(context, DType::Float32, scans[1]).mean;
        const double weighted = summarise(context, DType::Float32, scans[2]).mean - signal.minimum * power;
        const double variance = weighted / (signal.mean - signal.minimum);
        return Table{{strength},
                     {{variance > 0 && std::isfinite(variance) ? perNoise * std::sqrt(variance) : 0.0}}};
    };
    return {noise, arguments.choice<Scope>("scope"), Measurement::asSetting(strength)};
}

}  // namespace

Parameter strengthParameter(const std::string& name, const std::string& label, const std::string& help) {
    return {.name = name,
            .label = label,
            .help = help + " If it is not given, it follows the measured noise.",
            .limits = {0, 1e18},
            .isIntensity = true,
            .isDifference = true};
}

std::vector<Parameter> withNoiseModel(std::vector<Parameter> own) {
    Parameter scope = scopeParameter();
    scope.onlyWith = own.front().name + "=";
    own.push_back({.name = "shot_noise",
                   .label = "Even out shot noise",
                   .help =
                       "Filters 2 sqrt(v + 3/8) and converts back, so that bright and dim parts are smoothed "
                       "alike. The strength is then in those units, where photon counts have a noise of 1.",
                   .kind = ParameterKind::Flag,
                   .defaultValue = "false"});
    own.push_back(scope);
    return own;
}

TiledTask denoisingTask(const Arguments& arguments, BorderMode mode, const std::string& strength,
                        double perNoise, const Denoiser& denoiser) {
    const bool stabilises = arguments.flag("shot_noise");
    const std::optional<double> given =
        arguments.has(strength) ? std::optional(arguments.number(strength)) : std::nullopt;
    Composition steps(arguments.inputs(), mode);
    denoiser(steps, addStabilised(steps, stabilises),
             [given](const Tile& tile) { return given ? *given : tile.measuredValue(); });
    if (stabilises) {
        steps.formula("a * a / 4 - 0.375", {steps.last()});
    }
    TiledTask task = steps.task(arguments);
    if (!given) {
        task.measurement = noiseMeasurement(arguments, strength, perNoise);
    }
    return task;
}

}  // namespace voxkiln
