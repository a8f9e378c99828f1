#include <algorithm>
#include <cmath>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"

namespace voxkiln::testing {
namespace {

/// Of both signs and unlike its mirror image on every axis. Its magnitudes add up to 1 or less.
ref::Array lopsidedKernel(const Index3& size, double phase = 0) {
    double count = phase;
    return ref::Array::from(size, [&](const Index3&) {
        ++count;
        return static_cast<float>(std::sin(count * count) / static_cast<double>(product(size)));
    });
}

std::array<std::vector<double>, 3> lopsidedFactors(const Index3& size) {
    return {lopsidedKernel({1, 1, size[0]}).values, lopsidedKernel({1, 1, size[1]}, 1).values,
            lopsidedKernel({1, 1, size[2]}, 2).values};
}

Case kernelCase(const std::string& settings, const ref::Array& kernel, const Index3& size, DType dtype,
                const ref::Edge& edge) {
    return {"kernel=kernel.tif " + settings + settingsOf(edge),
            size,
            dtype,
            Float32,
            kLinear,
            [=](const ref::Array& in) { return ref::convolve(in, kernel, edge); },
            false,
            {},
            {{"kernel.tif", kernel}}};
}

Cases convolveCases() {
    Cases cases =
        briefWindowCases([](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge) {
            return kernelCase("method=direct", lopsidedKernel(window), size, dtype, edge);
        });
    // More than constant memory holds.
    cases.push_back(kernelCase("method=direct", lopsidedKernel({27, 26, 29}), kLittle, UInt16, {"wrap"}));
    Case strided = kernelCase("stride=3,2,4", lopsidedKernel({2, 3, 4}), kOdd, UInt16, {});
    strided.expected = [full = strided.expected](const ref::Array& in) {
        return ref::strided(full(in), {3, 2, 4});
    };
    cases.push_back(strided);
    std::ranges::copy(fftConvolutionCases(), std::back_inserter(cases));
    return cases;
}

Cases convolveSeparableCases() {
    const auto make = [](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge,
                         const Index3& stride) {
        const auto factors = lopsidedFactors(window);
        std::string settings = "stride=" + listOf(stride) + settingsOf(edge);
        for (const Axis axis : kAxes) {
            std::vector<std::string> weights(factors[axis].size());
            std::ranges::transform(factors[axis], weights.begin(),
                                   [](double weight) { return formatNumber(weight); });
            settings += " " + axisName(axis) + "=" + join(weights, ",");
        }
        return Case{settings, size, dtype, Float32, kLinear, [=](const ref::Array& in) {
                        return ref::strided(ref::convolve(in, ref::outerProduct(factors), edge), stride);
                    }};
    };
    Cases cases =
        briefWindowCases([&](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge) {
            return make(window, size, dtype, edge, {1, 1, 1});
        });
    cases.push_back(make({1, 4, 3}, kPlane, UInt16, {"wrap"}, {1, 2, 5}));
    return cases;
}

Cases convolveLowRankCases() {
    Cases cases =
        briefWindowCases([](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge) {
            return kernelCase("terms=1", ref::outerProduct(lopsidedFactors(window)), size, dtype, edge);
        });
    cases.push_back(kernelCase("terms=4", lopsidedKernel({1, 4, 7}), kPlane, UInt16, {"constant", 900}));
    return cases;
}

Cases convolveVaryingCases() {
    const auto make = [](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge,
                         bool isMosaic) {
        const Index3 grid{std::min<std::int64_t>(size[0], 2), 2, 3};
        std::vector<ref::Array> kernels;
        for (std::int64_t g = 0; g < product(grid); ++g) {
            kernels.push_back(lopsidedKernel(window, static_cast<double>(g)));
        }
        const Index3 cells = isMosaic ? grid : Index3{product(grid), 1, 1};
        const ref::Array file = ref::Array::from(
            {cells[0] * window[0], cells[1] * window[1], cells[2] * window[2]}, [&](const Index3& at) {
                return kernels[(at[0] / window[0] * cells[1] + at[1] / window[1]) * cells[2] +
                               at[2] / window[2]]
                    .at({at[0] % window[0], at[1] % window[1], at[2] % window[2]});
            });
        Case made =
            kernelCase("grid=" + listOf(grid) + (isMosaic ? "" : " layout=stack"), file, size, dtype, edge);
        made.expected = [=](const ref::Array& in) { return ref::convolveVarying(in, kernels, grid, edge); };
        return made;
    };
    Cases cases{make({1, 4, 3}, kPlane, UInt16, {}, false), make({3, 3, 3}, kLongAxes[2], UInt16, {}, true),
                make({7, 8, 5}, kTiny, UInt16, {"mirror"}, false),
                small(make({1, 2, 3}, {2, 6, 20}, UInt16, {}, true))};
    for (const ref::Edge& edge : kEdges) {
        cases.push_back(make({3, 4, 5}, {9, 13, 22}, UInt16, edge, true));
    }
    return cases;
}

using SigmaReference = ref::Array (*)(const ref::Array&, const Vector3& sigma, const ref::Edge&);

Cases sigmaCases(const std::string& settings, SigmaReference expected) {
    return briefWindowCases(
        [=](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge) {
            const auto along = [&](int axis) {
                return window[axis] == 1 ? 0 : 0.3 + static_cast<double>(window[axis]) / 10;
            };
            const Vector3 sigma{along(0), along(1), along(2)};
            return Case{
                "sigma=" + listOf(sigma) + settingsOf(edge) + " " + settings,   size, dtype, Float32, kLinear,
                [=](const ref::Array& in) { return expected(in, sigma, edge); }};
        });
}

ref::Array gaussianDifference(const ref::Array& in, const Vector3& sigma, const ref::Edge& edge) {
    return ref::difference(ref::gaussian(in, sigma, edge),
                           ref::gaussian(in, {1.6 * sigma[0], 1.6 * sigma[1], 1.6 * sigma[2]}, edge));
}

ref::Array sharpened(const ref::Array& in, const Vector3& sigma, const ref::Edge& edge) {
    return ref::combine(in, ref::gaussian(in, sigma, edge),
                        [](double own, double blurred) { return 1.7 * own - 0.7 * blurred; });
}

template <int kOrder>
ref::Array allDerivatives(const ref::Array& in, const Vector3& sigma, const ref::Edge& edge) {
    ref::Array total = ref::map(in, [](double) { return 0; });
    for (int axis = 0; axis < 3; ++axis) {
        total = ref::combine(total, ref::gaussianDerivative(in, sigma, axis, kOrder, edge),
                             [](double a, double b) { return kOrder == 1 ? std::hypot(a, b) : a + b; });
    }
    return total;
}

}  // namespace

CaseMakers convolutionCaseMakers() {
    return {{"convolve", convolveCases},
            {"convolve_separable", convolveSeparableCases},
            {"convolve_low_rank", convolveLowRankCases},
            {"convolve_varying", convolveVaryingCases},
            {"dog", [] { return sigmaCases("", gaussianDifference); }},
            {"unsharp", [] { return sigmaCases("amount=0.7", sharpened); }},
            {"gradient_magnitude", [] { return sigmaCases("", allDerivatives<1>); }},
            {"gaussian_laplace", [] { return sigmaCases("", allDerivatives<2>); }}};
}

}  // namespace voxkiln::testing
