#include "core/ops/restore/background.h"

#include <numeric>

#include "core/ops/composition.h"
#include "core/ops/declare.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/noise/camera.h"
#include "core/volume/finest_spacing.h"

namespace voxkiln {
namespace {

constexpr double kBackgroundSigma = 2;
constexpr double kBackgroundTruncate = 2.5;
/// An opening lies up to three deviations below the middle of the noise, and the noise reaches as far above.
constexpr double kDeviationsOfBackground = 6;

/// An opening follows the troughs of the noise, and so lies too low. This opens a blurred copy, and then
/// lifts that to the mean of the voxels that are near it.
Task prepareRemoveBackground(const Arguments& arguments) {
    const VolumeInfo& stack = arguments.input();
    Vector3 sigma = proportionsOf(stack);
    Index3 window = arguments.sizes("size");
    for (const Axis axis : kAxes) {
        sigma[axis] *= window[axis] > 1 && stack.shape.space[axis] > 1 ? kBackgroundSigma : 0;
        window[axis] += 2 * std::llround(2 * sigma[axis]);
    }
    const SeparableFilter blur = gaussianFilter(sigma, kBackgroundTruncate, {});
    double keptVariance = kDeviationsOfBackground * kDeviationsOfBackground;
    for (const std::vector<float>& weights : blur.weights) {
        keptVariance *= std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
    }

    Composition steps(arguments.inputs(), BorderMode::Reflect);
    Composition::Value smooth = steps.averageOfRecorded(0, blur);
    const bool mayHaveGaps = !isInteger(stack.dtype) || !stack.recorded.isAll();
    if (mayHaveGaps) {
        smooth = steps.formula("a + 0 * b", {smooth, steps.gapsAsNan(0)});
    }
    const auto extreme = [&](Composition::Value input, Fold fold) {
        const std::array<double, 4> neutral{fold == Fold::Minimum ? HUGE_VAL : -HUGE_VAL};
        return steps.separable(
            mayHaveGaps ? steps.formula("where(isnan(b), p, a)", {input, smooth}, neutral) : input,
            {fold, window, {}, {}, fold == Fold::Maximum});
    };
    const Composition::Value opened = extreme(extreme(smooth, Fold::Minimum), Fold::Maximum);
    const auto limits = [keptVariance](const Tile& tile) {
        const CameraModel camera = CameraModel::measuredFor(tile);
        return std::array<double, 4>{camera.dark, keptVariance * camera.darkVariance,
                                     keptVariance * camera.gain};
    };
    const auto meanOfBackground = [&](const std::string& value) {
        const std::string formula = "where(a - b <= sqrt(q + r * max(b - p, 0)), " + value + ", 0)";
        return steps.separable(steps.formula(formula, {smooth, opened}, Composition::Constants(limits)),
                               {Fold::Mean, window});
    };
    steps.formula("a - b - c / max(d, 0.01)", {0, opened, meanOfBackground("a - b"), meanOfBackground("1")});

    TiledTask task = steps.task(arguments);
    task.measurement = CameraModel::measurement();
    clearOutsideRecorded(task);
    return task;
}

}  // namespace

Operation removeBackgroundOperation() {
    Parameter size = windowSizeParameter(101);
    size.help = "The width of the widest objects to keep.";
    size.defaultValue = "25";
    return {
        .name = "remove_background",
        .label = "Remove background",
        .family = "Restore",
        .help =
            "Subtracts the offset and uneven haze, so that the background scatters around 0 and objects "
            "keep their brightness above it.",
        .footprint = Footprint::Measured,
        .parameters = {proportional(size)},
        .prepare = prepareRemoveBackground,
        .knownAnswer = {"size=9", [](double z, double y, double x) { return 100 + known::point(z, y, x); },
                        known::point, 0.01}};
}

}  // namespace voxkiln
