#include <algorithm>
#include <cmath>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"

namespace voxkiln::testing {
namespace {

using WindowReference = ref::Array (*)(const ref::Array&, const Index3& window, const ref::Edge&);

Cases exactCases(const std::string& settings, WindowReference expected) {
    return briefWindowCases(
        [=](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge) {
            return Case{
                "size=" + listOf(window) + settingsOf(edge) + " " + settings,    size, dtype, dtype, kExact,
                [=](const ref::Array& in) { return expected(in, window, edge); }};
        });
}

ref::Array dilated(const ref::Array& in, const Index3& window, const ref::Edge& edge) {
    return ref::rankFilter(in, window, product(window) - 1, edge, true);
}

ref::Array opened(const ref::Array& in, const Index3& window, const ref::Edge& edge) {
    return dilated(ref::rankFilter(in, window, 0, edge), window, edge);
}

ref::Array closed(const ref::Array& in, const Index3& window, const ref::Edge& edge) {
    return ref::rankFilter(dilated(in, window, edge), window, 0, edge);
}

Cases topHatCases() {
    Cases cases = exactCases("", [](const ref::Array& in, const Index3& window, const ref::Edge& edge) {
        return ref::map(ref::difference(in, opened(in, window, edge)),
                        [](double value) { return ref::converted(std::max(value, 0.0), Float32); });
    });
    cases.push_back({"size=2,3,4 background=bright", kOdd, Int16, Float32, kExact, [](const ref::Array& in) {
                         return ref::difference(closed(in, {2, 3, 4}, {}), in);
                     }});
    return cases;
}

Cases percentileCases() {
    Cases cases =
        exactCases("percentile=-50", [](const ref::Array& in, const Index3& window, const ref::Edge& edge) {
            return ref::rankFilter(in, window, product(window) / 2, edge);
        });
    cases.push_back(
        {"size=1,3,3 percentile=33.3 stride=2,1,3", kOdd, UInt16, UInt16, kExact, [](const ref::Array& in) {
             return ref::strided(ref::rankFilter(in, {1, 3, 3}, 2, {}), {2, 1, 3});
         }});
    return cases;
}

Cases rankCases() {
    // Windows beyond the reach of networks, each of which would be compiled anew.
    const auto make = [](std::int64_t rank, const Index3& window, const Index3& size, const ref::Edge& edge) {
        return Case{"size=" + listOf(window) + " rank=" + std::to_string(rank) + settingsOf(edge),
                    size,
                    UInt16,
                    UInt16,
                    kExact,
                    [=](const ref::Array& in) {
                        return ref::rankFilter(in, window, (rank + product(window)) % product(window), edge);
                    }};
    };
    return {make(0, {5, 6, 7}, kOdd, {}), make(-1, {5, 6, 7}, kLittle, {"wrap"}),
            make(-9, {1, 12, 11}, kPlane, {"constant", 4}), make(100, {1, 1, 130}, kLongAxes[2], {"mirror"}),
            small(make(13, {3, 3, 3}, kLittle, {}))};
}

Cases sliceMedianCases() {
    return pointCases(
        [](const Index3& size, DType dtype) {
            return Case{"size=3 mode=mirror", size, dtype, dtype, kExact, [](const ref::Array& in) {
                            return ref::rankFilter(in, {1, 3, 3}, 4, {"mirror"});
                        }};
        },
        {Float64});
}

Cases rankDownscaleCases() {
    const auto make = [](const Index3& block, std::int64_t rank, const Index3& size, DType dtype) {
        return Case{
            "size=" + listOf(block) + " rank=" + std::to_string(rank),
            size,
            dtype,
            dtype,
            kExact,
            [=](const ref::Array& in) {
                return ref::Array::from(
                    {size[0] / block[0], size[1] / block[1], size[2] / block[2]}, [&](const Index3& at) {
                        std::vector<double> values =
                            ref::Array::from(block, [&](const Index3& t) {
                                return in.at(
                                    ref::plus(t, {at[0] * block[0], at[1] * block[1], at[2] * block[2]}));
                            }).values;
                        std::ranges::sort(values);
                        return values[(rank + product(block)) % product(block)];
                    });
            }};
    };
    return {make({3, 2, 4}, 11, kOdd, UInt16),        make({1, 5, 2}, -1, kPlane, UInt16),
            make({2, 2, 2}, 0, kOdd, Float32),        make({7, 1, 3}, 3, kLongAxes[0], UInt16),
            make({2, 3, 5}, 3, kLongAxes[2], UInt16), small(make({1, 2, 3}, 2, {9, 12, 50}, UInt16))};
}

ref::Array withoutOutliers(const ref::Array& in, const Index3& window, const ref::Edge& edge, double above,
                           double below) {
    return ref::combine(in, ref::rankFilter(in, window, product(window) / 2, edge),
                        [&](double own, double median) {
                            return own - median >= above || median - own >= below ? median : own;
                        });
}

Cases outlierCases() {
    Cases cases =
        exactCases("difference=500.5", [](const ref::Array& in, const Index3& window, const ref::Edge& edge) {
            return withoutOutliers(in, window, edge, 500.5, HUGE_VAL);
        });
    cases.push_back({"difference=40 which=dark", kOdd, Int8, Int8, kExact, [](const ref::Array& in) {
                         return withoutOutliers(in, {3, 3, 3}, {}, HUGE_VAL, 40);
                     }});
    cases.push_back({"difference=90 which=both", kOdd, Float64, Float64, kExact, [](const ref::Array& in) {
                         return withoutOutliers(in, {3, 3, 3}, {}, 90, 90);
                     }});
    // Where there is no noise, a lone voxel goes, and an edge stays.
    cases.push_back(
        {.settings = "which=both",
         .size = kLittle,
         .input = UInt16,
         .result = UInt16,
         .match = kExact,
         .expected =
             [](const ref::Array& in) {
                 return ref::Array::from(in.size, [](const Index3& at) { return at[kX] < 6 ? 10.0 : 50.0; });
             },
         .isSmall = true,
         .before = {
             "expression formula='10 + 40 * (x > 5) + 99 * (z == 2) * (y == 3) * (x == 2)' dtype=uint16"}});
    return cases;
}

}  // namespace

CaseMakers rankCaseMakers() {
    return {{"opening", [] { return exactCases("", opened); }},
            {"closing", [] { return exactCases("", closed); }},
            {"tophat", topHatCases},
            {"percentile", percentileCases},
            {"rank", rankCases},
            {"slice_median", sliceMedianCases},
            {"rank_downscale", rankDownscaleCases},
            {"remove_outliers", outlierCases}};
}

}  // namespace voxkiln::testing
