#include "core/ops/filter/gaussian.h"

#include <cmath>

#include "core/base/error.h"
#include "core/ops/composition.h"
#include "core/ops/declare.h"

namespace voxkiln {
namespace {

Task prepareGaussian(const Arguments& arguments) {
    const SeparableFilter filter =
        gaussianFilter(arguments.lengths("sigma"), arguments.number("truncate"), borderOf(arguments));
    if (arguments.text("missing") == "spread") {
        return separableTask(arguments, filter);
    }
    Composition steps(arguments.inputs(), filter.border.mode);
    steps.averageOfRecorded(0, filter);
    return withStride(arguments, steps.task(arguments));
}

}  // namespace

std::vector<float> gaussianWeights(double sigma, double truncate, int order) {
    constexpr double kLargestRadius = 1 << 20;
    if (!(sigma >= 0 && truncate >= 0 && sigma * truncate <= kLargestRadius)) {
        throw UsageError("a Gaussian's sigma must be at least 0, and its radius at most 1048576 voxels");
    }
    const std::int64_t radius = std::llround(truncate * sigma);
    const auto bell = [&](std::int64_t offset) {
        return offset == 0 ? 1 : std::exp(-0.5 * std::pow(static_cast<double>(offset) / sigma, 2));
    };
    double sum = 0;
    for (std::int64_t offset = -radius; offset <= radius; ++offset) {
        sum += bell(offset);
    }
    std::vector<float> weights;
    for (std::int64_t offset = -radius; offset <= radius; ++offset) {
        const double slope = order == 0 ? 0 : static_cast<double>(offset) / (sigma * sigma);
        const double factor = order == 0 ? 1 : order == 1 ? slope : slope * slope - 1 / (sigma * sigma);
        weights.push_back(static_cast<float>(factor * bell(offset) / sum));
    }
    return weights;
}

SeparableFilter gaussianFilter(const Vector3& sigma, double truncate, const Border& border) {
    return SeparableFilter::weighted(
        {gaussianWeights(sigma[kZ], truncate), gaussianWeights(sigma[kY], truncate),
         gaussianWeights(sigma[kX], truncate)},
        border);
}

DeviceArray gaussian(Context& context, const DeviceArray& input, const Vector3& sigma, double truncate,
                     const Border& border, const Output& output) {
    return applySeparable(context, input, gaussianFilter(sigma, truncate, border), output);
}

Operation gaussianOperation() {
    return {
        .name = "gaussian",
        .label = "Gaussian blur",
        .family = "Smooth",
        .help = "Smooths with a bell-shaped window. Reduces noise, and softens edges.",
        .parameters = withBorderAndStride(
            {proportional(sigmaParameter("The standard deviation of the bell. 0 leaves an axis alone.")),
             {.name = "truncate",
              .label = "Truncate",
              .help = "The window ends at this many sigmas.",
              .defaultValue = "4",
              .limits = {0, 12},
              .slider = {2, 6},
              .advanced = true},
             {.name = "missing",
              .label = "Missing voxels",
              .help = "With spread, NaN and the empty corners of a turned stack are blurred like any voxel. "
                      "With skip, they are left out of the average.",
              .kind = ParameterKind::Choice,
              .defaultValue = "spread",
              .choices = {"spread", "skip"},
              .advanced = true}}),
        .prepare = prepareGaussian,
        .knownAnswer = {"sigma=1 truncate=6 mode=constant", known::point,
                        [](double z, double y, double x) { return known::blurredPoint(z, y, x, 1); }, 0.01}};
}

}  // namespace voxkiln
