#include "tests/core/cases/cases.h"

namespace voxkiln::testing {

Case small(Case of) {
    of.isSmall = true;
    return of;
}

Case as(DType result, Case of) {
    of.settings += " dtype=" + dtypeName(result);
    of.result = result;
    of.match = kExact;
    of.expected = [result, own = of.expected](const ref::Array& input) {
        return ref::map(own(input), [&](double value) { return ref::converted(value, result); });
    };
    return of;
}

Cases windowCases(const WindowCase& make, const std::vector<DType>& dtypes) {
    Cases cases;
    for (const ref::Edge& edge : kEdges) {
        cases.push_back(make({3, 4, 5}, kOdd, UInt16, edge));
        cases.push_back(make({7, 10, 13}, kTiny, UInt16, edge));
        cases.push_back(make({1, 5, 5}, kPlane, UInt16, edge));
        cases.push_back(make({3, 4, 5}, {1, 9, 1}, UInt16, edge));
    }
    for (const DType dtype : dtypes) {
        cases.push_back(make({3, 3, 3}, kOdd, dtype, {"constant", 100}));
    }
    for (const Index3& size : kLongAxes) {
        cases.push_back(make({3, 3, 3}, size, UInt16, {}));
    }
    cases.push_back(small(make({3, 3, 3}, kLittle, UInt16, {"wrap"})));
    cases.push_back(small(make({2, 1, 140}, kTiny, UInt16, {"constant", 5})));
    return cases;
}

Cases briefWindowCases(const WindowCase& make) {
    Cases cases{make({3, 3, 3}, kLittle, Float32, {}), make({1, 3, 3}, kPlane, UInt16, {"constant", 17}),
                small(make({3, 3, 3}, {3, 5, 20}, UInt16, {"wrap"}))};
    for (const ref::Edge& edge : kEdges) {
        cases.push_back(make({3, 4, 5}, {9, 13, 21}, UInt16, edge));
        cases.push_back(make({7, 8, 5}, kTiny, UInt16, edge));
    }
    for (const Index3& size : kLongAxes) {
        cases.push_back(make({3, 3, 3}, size, UInt16, {}));
    }
    return cases;
}

Cases pointCases(const std::function<Case(const Index3& size, DType)>& make,
                 const std::vector<DType>& dtypes) {
    Cases cases{small(make(kLittle, UInt16)), small(make(kLittle, Float32)), make(kPlane, UInt16),
                make({1, 1, 1}, UInt16)};
    for (const DType dtype : dtypes) {
        cases.push_back(make(kOdd, dtype));
    }
    for (const Index3& size : kLongAxes) {
        cases.push_back(make(size, UInt16));
    }
    return cases;
}

Cases conformanceCases(const std::string& operation) {
    // clang-format off
    for (const CaseMakers& makers : {
        filterCaseMakers(),
        transformCaseMakers(),
        pointCaseMakers(),
        rankCaseMakers(),
        convolutionCaseMakers(),
        denoiseCaseMakers(),
        measureCaseMakers(),
        generatorCaseMakers(),
        fourierCaseMakers(), simulateCaseMakers(), segmentCaseMakers(), restoreCaseMakers(),
             frameCaseMakers(),
             objectCaseMakers(),
             shapeCaseMakers(), markingCaseMakers(),
    }) {
        // clang-format on
        if (makers.contains(operation)) {
            return makers.at(operation)();
        }
    }
    return {};
}

}  // namespace voxkiln::testing
