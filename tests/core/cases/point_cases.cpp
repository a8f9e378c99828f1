#include <cmath>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"

namespace voxkiln::testing {
namespace {

Cases subtractCases() {
    Cases cases = pointCases([](const Index3& size, DType dtype) {
        return Case{"input=source other=step1",
                    size,
                    dtype,
                    Float32,
                    kLinear,
                    [](const ref::Array& input) {
                        return ref::difference(input, ref::project(input, 0, ref::maximumOf));
                    },
                    false,
                    {"project"}};
    });
    const auto number = [](double other, DType dtype) {
        return Case{
            "other=" + formatNumber(other), kOdd, dtype, Float32, kLinear, [=](const ref::Array& input) {
                return ref::map(input, [&](double value) { return value - other; });
            }};
    };
    cases.insert(cases.end(), {number(0.25, UInt16), number(-7, Float32), as(UInt32, number(1e9, UInt32))});
    cases.push_back(as(
        Int32, {"input=source other=step1",
                kOdd,
                Int32,
                Float32,
                kLinear,
                [](const ref::Array& in) { return ref::difference(in, ref::project(in, 2, ref::minimumOf)); },
                false,
                {"project method=min axis=x"}}));
    return cases;
}

Cases convertCases() {
    const auto make = [](const Index3& size, DType from, DType to) {
        return as(to, {"", size, from, to, kExact, [](const ref::Array& input) { return input; }});
    };
    Cases cases = pointCases([&](const Index3& size, DType dtype) { return make(size, dtype, Int8); });
    for (const DType dtype : kAllDTypes) {
        cases.push_back(make(kLittle, dtype, Float64));
        cases.push_back(make(kLittle, Float64, dtype));
    }
    return cases;
}

Cases thresholdCases() {
    Cases cases = pointCases([](const Index3& size, DType dtype) {
        return Case{"value=100.5", size,   dtype,
                    UInt8,         kExact, [](const ref::Array& input) { return ref::above(input, 100.5); }};
    });
    const auto byOtsu = [](const Index3& size, DType dtype) {
        return Case{"method=otsu", size, dtype, UInt8, kExact, [=](const ref::Array& input) {
                        return ref::above(input, ref::otsu(input, isInteger(dtype)));
                    }};
    };
    cases.insert(cases.end(),
                 {small(byOtsu(kLittle, UInt16)), small(byOtsu(kLittle, Float32)), byOtsu(kPlane, UInt8),
                  byOtsu(kLongAxes[0], Int8), byOtsu(kLittle, Int16), byOtsu(kLittle, UInt32),
                  byOtsu(kLittle, Int32), byOtsu(kOdd, Float64), byOtsu({1, 1, 1}, UInt16)});
    cases.push_back(
        {"method=local sigma=1,2,1.5 offset=900", kOdd, UInt16, UInt8, kExact, [](const ref::Array& input) {
             return ref::above(ref::difference(input, ref::gaussian(input, {1, 2, 1.5})), 900);
         }});
    return cases;
}

Cases expressionCases() {
    Cases cases = pointCases(
        [](const Index3& size, DType dtype) {
            return Case{"input=source b=step1 formula='where(a > b / 2, sqrt(abs(a)), -a) + z - y * x'",
                        size,
                        dtype,
                        Float32,
                        kLinear,
                        [](const ref::Array& in) {
                            const ref::Array top = ref::project(in, 0, ref::maximumOf);
                            return ref::Array::from(in.size, [&](const Index3& at) {
                                const double a = in.at(at);
                                return (a > top.at({0, at[1], at[2]}) / 2 ? std::sqrt(std::abs(a)) : -a) +
                                       static_cast<double>(at[0] - at[1] * at[2]);
                            });
                        },
                        false,
                        {"project"}};
        },
        {Int8, Float64});
    cases.push_back(as(UInt8, {"formula=a/7", kOdd, UInt16, Float32, kLinear, [](const ref::Array& in) {
                                   return ref::map(in, [](double a) { return a / 7; });
                               }}));
    return cases;
}

Cases normalizeCases() {
    return pointCases(
        [](const Index3& size, DType dtype) {
            return Case{.settings = "low=3 high=97.5",
                        .size = size,
                        .input = dtype,
                        .result = Float32,
                        .match = kLinear,
                        .expected =
                            [](const ref::Array& in) {
                                const double low = ref::percentile(in, 3);
                                const double span = ref::percentile(in, 97.5) - low;
                                return ref::map(
                                    in, [&](double value) { return (value - low) / (span == 0 ? 1 : span); });
                            },
                        .magnitude = 1};
        },
        {Int8, Int32, Float64});
}

Cases customCases() {
    return briefWindowCases([](const Index3& halo, const Index3& size, DType dtype, const ref::Edge& edge) {
        const std::string code =
            "float filter(Window w, __global const float* p) { return at(w, p[0], -p[1], p[2]) / SHARE + "
            "w.y; }";
        return Case{"code='" + code + "' options=-DSHARE=4 halo=" + listOf(halo) +
                        " parameters=" + listOf(halo) + settingsOf(edge),
                    size,
                    dtype,
                    Float32,
                    kLinear,
                    [=](const ref::Array& in) {
                        return ref::Array::from(in.size, [&](const Index3& at) {
                            return ref::extendedAt(in, ref::plus(at, {halo[0], -halo[1], halo[2]}), edge) /
                                       4 +
                                   static_cast<double>(at[1]);
                        });
                    }};
    });
}

Cases statisticsCases() {
    return pointCases([](const Index3& size, DType dtype) {
        return Case{"", size, dtype, dtype, kExact, ref::statistics};
    });
}

}  // namespace

CaseMakers pointCaseMakers() {
    return {{"subtract", subtractCases},    {"expression", expressionCases}, {"normalize", normalizeCases},
            {"custom", customCases},        {"convert", convertCases},       {"threshold", thresholdCases},
            {"statistics", statisticsCases}};
}

}  // namespace voxkiln::testing
