#include "core/ops/filter/derivatives.h"

#include "core/ops/composition.h"
#include "core/ops/filter/gaussian.h"

namespace voxkiln {
namespace {

constexpr double kTruncate = 4;

Composition composeDifference(Composition steps, const Vector3& sigma, const Vector3& wideSigma,
                              const Border& border) {
    steps.formula("a - b", {steps.separable(0, gaussianFilter(sigma, kTruncate, border)),
                            steps.separable(0, gaussianFilter(wideSigma, kTruncate, border))});
    return steps;
}

Composition composeUnsharp(Composition steps, const Vector3& sigma, double amount, const Border& border) {
    steps.formula("a + p * (a - b)", {0, steps.separable(0, gaussianFilter(sigma, kTruncate, border))},
                  std::array<double, 4>{amount});
    return steps;
}

/// The length of the first derivatives, or the sum of the second.
Composition composeDerivatives(Composition steps, const Vector3& sigma, int order, const Border& border) {
    std::vector<Composition::Value> derivatives;
    std::string sum = "0";
    for (const Axis axis : kAxes) {
        if (sigma[axis] > 0) {
            SeparableFilter filter = gaussianFilter(sigma, kTruncate, border);
            filter.weights[axis] = gaussianWeights(sigma[axis], kTruncate, order);
            const std::string name(1, "abc"[derivatives.size()]);
            sum += " + " + name + (order == 1 ? " * " + name : "");
            derivatives.push_back(steps.separable(0, filter));
        }
    }
    derivatives.push_back(0);
    steps.formula(order == 1 ? "sqrt(" + sum + ")" : sum, derivatives);
    return steps;
}

Composition compositionFor(const Arguments& arguments) {
    return Composition(arguments.inputs(), borderOf(arguments).mode);
}

Parameter scaleParameter(const std::string& defaultValue) {
    Parameter sigma = sigmaParameter("The scale of the derivatives. 0 leaves an axis out.", defaultValue);
    sigma.needsWholeVoxels = true;
    return sigma;
}

template <int kOrder>
Task prepareDerivatives(const Arguments& arguments) {
    constexpr double kLeastSigma = 0.7;
    if (std::ranges::any_of(arguments.lengths("sigma"),
                            [](double sigma) { return sigma > 0 && sigma < kLeastSigma; })) {
        arguments.tell(
            "a sigma below 0.7 voxels gives no true derivative; raise it on that axis, or set it to 0.");
    }
    return composeDerivatives(compositionFor(arguments), arguments.lengths("sigma"), kOrder,
                              borderOf(arguments))
        .task(arguments);
}

double squaredDistanceFromPoint(double z, double y, double x) {
    return (z - 5) * (z - 5) + (y - 15) * (y - 15) + (x - 143) * (x - 143);
}

}  // namespace

DeviceArray differenceOfGaussians(Context& context, const DeviceArray& input, const Vector3& sigma,
                                  const Vector3& wideSigma, const Border& border, const Output& output) {
    return composeDifference({input, border.mode}, sigma, wideSigma, border).apply(context, input, output);
}

DeviceArray gaussianLaplace(Context& context, const DeviceArray& input, const Vector3& sigma,
                            const Border& border, const Output& output) {
    return composeDerivatives({input, border.mode}, sigma, 2, border).apply(context, input, output);
}

DeviceArray gradientMagnitude(Context& context, const DeviceArray& input, const Vector3& sigma,
                              const Border& border, const Output& output) {
    return composeDerivatives({input, border.mode}, sigma, 1, border).apply(context, input, output);
}

DeviceArray unsharpMask(Context& context, const DeviceArray& input, const Vector3& sigma, double amount,
                        const Border& border, const Output& output) {
    return composeUnsharp({input, border.mode}, sigma, amount, border).apply(context, input, output);
}

Operation differenceOfGaussiansOperation() {
    Parameter wide = sigmaParameter("The blur that is subtracted. If it is not given, 1.6 times sigma.", "");
    wide.name = "wide_sigma";
    wide.label = "Wide sigma";
    wide.slider = {0, 30};
    return {
        .name = "dog",
        .label = "Difference of Gaussians",
        .family = "Enhance",
        .help =
            "Subtracts a wide blur from a narrow one. Keeps spots of that size, without noise or background.",
        .parameters = withBorder({proportional(sigmaParameter("The narrow blur.")), wide}),
        .prepare = [](const Arguments& arguments) -> Task {
            const Vector3 sigma = arguments.lengths("sigma");
            const Vector3 wideSigma = arguments.has("wide_sigma")
                                          ? arguments.lengths("wide_sigma")
                                          : Vector3{1.6 * sigma[kZ], 1.6 * sigma[kY], 1.6 * sigma[kX]};
            return composeDifference(compositionFor(arguments), sigma, wideSigma, borderOf(arguments))
                .task(arguments);
        },
        .knownAnswer = {"sigma=1 mode=constant", known::point,
                        [](double z, double y, double x) {
                            return known::blurredPoint(z, y, x, 1) - known::blurredPoint(z, y, x, 1.6);
                        },
                        0.2}};
}

Operation gaussianLaplaceOperation() {
    return {
        .name = "gaussian_laplace",
        .label = "Laplacian of Gaussian",
        .family = "Enhance",
        .help = "Sums the second derivatives of a blur. Bright spots of that size become strongly negative.",
        .parameters = withBorder({scaleParameter("2")}),
        .prepare = prepareDerivatives<2>,
        .knownAnswer = {"sigma=1 mode=constant", known::point,
                        [](double z, double y, double x) {
                            return known::blurredPoint(z, y, x, 1) * (squaredDistanceFromPoint(z, y, x) - 3);
                        },
                        0.4}};
}

Operation gradientMagnitudeOperation() {
    return {.name = "gradient_magnitude",
            .label = "Gradient magnitude",
            .family = "Enhance",
            .help = "The steepness of a blur. Edges become bright.",
            .parameters = withBorder({scaleParameter("1")}),
            .prepare = prepareDerivatives<1>,
            .knownAnswer = {"sigma=1 mode=constant", known::point,
                            [](double z, double y, double x) {
                                return known::blurredPoint(z, y, x, 1) *
                                       std::sqrt(squaredDistanceFromPoint(z, y, x));
                            },
                            0.1}};
}

Operation unsharpMaskOperation() {
    return {.name = "unsharp",
            .label = "Unsharp mask",
            .family = "Enhance",
            .help = "Sharpens, by adding the difference between the stack and a blur of it.",
            .parameters = withBorder({proportional(sigmaParameter("The size of the detail to sharpen.", "2")),
                                      {.name = "amount",
                                       .label = "Amount",
                                       .help = "How much of the difference is added.",
                                       .defaultValue = "1",
                                       .limits = {0, 1000},
                                       .slider = {0, 5}}}),
            .prepare = [](const Arguments& arguments) -> Task {
                return composeUnsharp(compositionFor(arguments), arguments.lengths("sigma"),
                                      arguments.number("amount"), borderOf(arguments))
                    .task(arguments);
            },
            .knownAnswer = {"sigma=1 amount=2 mode=constant", known::point,
                            [](double z, double y, double x) {
                                return 3 * known::point(z, y, x) - 2 * known::blurredPoint(z, y, x, 1);
                            },
                            0.2}};
}

}  // namespace voxkiln
