#include <cmath>

#include "tests/core/cases/cases.h"

namespace voxkiln::testing {
namespace {

/// The lengths at which the separable engine changes its method, on each axis.
Cases separableCases(const WindowCase& make) {
    Cases cases = windowCases(make);
    for (const std::int64_t length : {1, 9, 14, 15, 17, 33, 129, 131}) {
        cases.push_back(make({length, 1, 1}, {170, 2, 5}, UInt16, {"mirror"}));
        cases.push_back(make({1, length, 1}, {2, 170, 5}, UInt16, {"constant", 9}));
        cases.push_back(make({1, 3, length}, {1, 5, 530}, UInt16, {}));
    }
    cases.push_back(small(make({15, 16, 17}, kTiny, UInt16, {})));
    return cases;
}

WindowCase boxCase(ref::Reducer reduce, Case::Match match) {
    return [=](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge) {
        return Case{"size=" + listOf(window) + settingsOf(edge),
                    size,
                    dtype,
                    match == kExact ? dtype : Float32,
                    match,
                    [=](const ref::Array& input) { return ref::windowFilter(input, window, edge, reduce); }};
    };
}

Cases gaussianCases() {
    const auto make = [](const Vector3& sigma, const Index3& size, DType dtype, const ref::Edge& edge) {
        return Case{"sigma=" + listOf(sigma) + settingsOf(edge),
                    size,
                    dtype,
                    Float32,
                    kLinear,
                    [=](const ref::Array& input) { return ref::gaussian(input, sigma, edge); }};
    };
    Cases cases =
        separableCases([&](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge) {
            const auto sigma = [&](int axis) { return static_cast<double>(window[axis] - 1) / 8; };
            return make({sigma(0), sigma(1), sigma(2)}, size, dtype, edge);
        });
    cases.push_back(make({0, 0, 500}, {1, 2, 4096}, UInt16, {}));
    cases.push_back({"sigma=1.5 truncate=2.2 mode=constant", kPlane, UInt16, Float32, kLinear,
                     [](const ref::Array& input) {
                         return ref::gaussian(input, {0, 1.5, 1.5}, {"constant"}, 2.2);
                     }});
    return cases;
}

Cases meanCases() {
    const WindowCase make = boxCase(ref::meanOf, kLinear);
    Cases cases = separableCases(make);
    for (const DType dtype : {UInt8, Int16, UInt32}) {
        cases.push_back(as(dtype, make({2, 2, 3}, kOdd, dtype, {})));
    }
    cases.push_back(as(UInt8, make({7, 7, 7}, kOdd, UInt8, {"constant", 255})));
    cases.push_back(as(UInt16, make({40, 41, 42}, kTiny, UInt16, {})));
    cases.push_back(make({3, 3, 3}, kOdd, UInt16, {"constant", -2.5}));
    return cases;
}

Cases extremeCases(ref::Reducer reduce) {
    const WindowCase make = boxCase(reduce, kExact);
    Cases cases = separableCases(make);
    cases.push_back(as(UInt8, make({1, 2, 2}, kOdd, Float32, {})));
    std::ranges::move(ballCases(reduce), std::back_inserter(cases));
    return cases;
}

Cases medianCases() {
    const WindowCase make = boxCase(ref::medianOf, kExact);
    Cases cases = windowCases(make);
    for (const Index3& window : {Index3{1, 1, 1}, Index3{1, 3, 3}, Index3{2, 2, 2}, Index3{5, 5, 5}}) {
        cases.push_back(make(window, kOdd, UInt16, {}));
    }
    for (const DType dtype : {UInt8, Int16, Float32, Float64}) {
        cases.push_back(make({3, 7, 7}, kLittle, dtype, {"mirror"}));
    }
    // Columns that fill their last word of bits, or barely start it; and the largest mask.
    cases.push_back(make({4, 8, 5}, kOdd, UInt16, {"wrap"}));
    cases.push_back(make({3, 11, 4}, kOdd, Int16, {"constant", -3}));
    cases.push_back(small(make({6, 6, 4}, kLittle, UInt16, {})));
    cases.push_back(make({15, 15, 15}, kLittle, UInt16, {}));
    cases.push_back(make({1, 21, 21}, kPlane, UInt8, {}));
    cases.push_back(make({1, 1, 600}, {1, 2, 700}, UInt8, {}));
    cases.push_back(as(Float64, make({3, 7, 7}, kLittle, Int32, {})));
    return cases;
}

}  // namespace

CaseMakers filterCaseMakers() {
    return {{"gaussian", gaussianCases},
            {"mean", meanCases},
            {"median", medianCases},
            {"minimum", [] { return extremeCases(ref::minimumOf); }},
            {"maximum", [] { return extremeCases(ref::maximumOf); }}};
}

}  // namespace voxkiln::testing
