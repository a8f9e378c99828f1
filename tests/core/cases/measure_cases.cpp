#include <algorithm>
#include <cmath>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"

namespace voxkiln::testing {
namespace {

Cases histogramCases() {
    return pointCases(
        [](const Index3& size, DType dtype) {
            return Case{"bins=7", size, dtype, dtype, kExact, [dtype](const ref::Array& in) {
                            const auto [darkest, brightest] = std::ranges::minmax(in.values);
                            const double low = darkest - (darkest == brightest ? 0.5 : 0);
                            const double width = (darkest == brightest ? 1 : brightest - darkest) / 7;
                            const auto edge = [&](std::int64_t bin) {
                                return ref::converted(low + static_cast<double>(bin) * width,
                                                      dtype == Float32 ? Float32 : Float64);
                            };
                            return ref::Array::from({1, 7, 3}, [&](const Index3& at) {
                                const auto isIn = [&](double value) {
                                    return value >= edge(at[1]) && (at[1] == 6 || value < edge(at[1] + 1));
                                };
                                return at[2] < 2
                                           ? edge(at[1] + at[2])
                                           : static_cast<double>(std::ranges::count_if(in.values, isIn));
                            });
                        }};
        },
        {Int8, UInt32, Float64});
}

/// A dimmer blur, which the step before makes.
ref::Array degraded(const ref::Array& truth) {
    return ref::convolve(truth, {{1, 1, 3}, {0.125, 0.5, 0.125}}, {});
}

Case comparisonCase(const std::string& settings, const Index3& size,
                    const std::function<ref::Array(const ref::Array&, const Box3&)>& expectedIn) {
    return {.settings = "other=source " + settings,
            .size = size,
            .input = UInt16,
            .result = Float32,
            .match = kLinear,
            .expected = [=](const ref::Array& in) { return expectedIn(in, Box3::of(size)); },
            .before = {"convolve_separable x=0.125,0.5,0.125"},
            .expectedIn = expectedIn};
}

std::vector<double> valuesIn(const ref::Array& array, const Box3& box) {
    return ref::Array::from(box.size(),
                            [&](const Index3& at) { return array.at(ref::plus(at, box.begin())); })
        .values;
}

Cases psnrCases() {
    const auto make = [](const Index3& size, std::optional<double> range) {
        return comparisonCase(range ? "range=" + formatNumber(*range) : "", size,
                              [=](const ref::Array& truth, const Box3& box) {
                                  std::vector<double> squares = valuesIn(
                                      ref::combine(truth, degraded(truth),
                                                   [](double a, double b) { return (a - b) * (a - b); }),
                                      box);
                                  const auto [low, high] = std::ranges::minmax(valuesIn(truth, box));
                                  const double span = range.value_or(high - low);
                                  return ref::Array{{1, 1, 3},
                                                    {10 * std::log10(span * span / ref::meanOf(squares)),
                                                     ref::meanOf(squares), span}};
                              });
    };
    return {make(kOdd, {}), make(kPlane, 1e5), make(kLongAxes[0], {}), small(make(kLittle, {}))};
}

ref::Array similarityIn(const ref::Array& x, const Box3& box, bool scaled) {
    ref::Array y = degraded(x);
    const auto times = [](const ref::Array& a, const ref::Array& b) {
        return ref::combine(a, b, std::multiplies());
    };
    if (scaled) {
        const auto mean = [](ref::Array of) { return ref::meanOf(of.values); };
        const double meanX = mean(x);
        const double meanY = mean(y);
        const double gain = (mean(times(x, y)) - meanX * meanY) / (mean(times(y, y)) - meanY * meanY);
        y = ref::map(y, [&](double value) { return meanX + gain * (value - meanY); });
    }
    const Index3 window{std::min<std::int64_t>(x.size[0], 7), 7, 7};
    const auto local = [&](const ref::Array& of) { return ref::windowFilter(of, window, {}, ref::meanOf); };
    const std::array means{local(x), local(y), local(times(x, x)), local(times(y, y)), local(times(x, y))};
    const auto [low, high] = std::ranges::minmax(x.values);
    const double c1 = std::pow(0.01 * (high - low), 2);
    const double unbias = 1 + 1 / static_cast<double>(product(window) - 1);
    const ref::Array similarity = ref::Array::from(x.size, [&](const Index3& at) {
        const double ux = means[0].at(at);
        const double uy = means[1].at(at);
        return (2 * ux * uy + c1) * (2 * unbias * (means[4].at(at) - ux * uy) + 9 * c1) /
               (ux * ux + uy * uy + c1) /
               (unbias * (means[2].at(at) - ux * ux + means[3].at(at) - uy * uy) + 9 * c1);
    });
    const Index3 margin{-(window[0] / 2), -3, -3};
    const Box3 counted = intersection(box, Box3::of(x.size).grown(margin, margin));
    std::vector<double> values = counted.empty() ? std::vector<double>() : valuesIn(similarity, counted);
    return {{1, 1, 2}, {ref::meanOf(values), static_cast<double>(values.size())}};
}

Cases ssimCases() {
    const auto make = [](const Index3& size, bool scaled) {
        return comparisonCase(scaled ? "scaled=true" : "", size, [=](const ref::Array& in, const Box3& box) {
            return similarityIn(in, box, scaled);
        });
    };
    return {make({11, 13, 30}, false), make(kPlane, true), make({1, 7, 4096}, false),
            small(make({1, 12, 30}, true))};
}

Cases reduceCases() {
    return pointCases(
        [](const Index3& size, DType dtype) {
            return Case{
                "formulas='a; -abs(b)' b=source", size, dtype, dtype, kExact, [](const ref::Array& in) {
                    ref::Array table{{1, 2, 6}, {}};
                    for (const ref::Array& values :
                         {in, ref::map(in, [](double value) { return -std::abs(value); })}) {
                        const std::vector<double> of = ref::statistics(values).values;
                        table.values.insert(table.values.end(),
                                            {std::nan(""), of[0], of[1], of[2], of[3], of[5]});
                    }
                    return table;
                }};
        },
        {UInt16});
}

}  // namespace

CaseMakers measureCaseMakers() {
    return {{"histogram", histogramCases}, {"psnr", psnrCases}, {"reduce", reduceCases}, {"ssim", ssimCases}};
}

}  // namespace voxkiln::testing
