// The suite has one frame, so the others are the border here. tests/oracle/test_frames.py has real series.

#include "tests/core/cases/cases.h"

namespace voxkiln::testing {
namespace {

Cases copyCases(const std::string& settings) {
    return pointCases(
        [&](const Index3& size, DType dtype) {
            return Case{settings, size, dtype, dtype, kExact, [](const ref::Array& input) { return input; }};
        },
        {UInt8, Float32});
}

/// `share` is the weight of the frame itself, among others that are all 100.
Cases blendCases(const std::string& settings, double share) {
    return pointCases(
        [&](const Index3& size, DType dtype) {
            return Case{settings + " mode=constant cval=100",
                        size,
                        dtype,
                        Float32,
                        kLinear,
                        [share](const ref::Array& input) {
                            return ref::map(input,
                                            [=](double own) { return share * own + (1 - share) * 100; });
                        }};
        },
        {UInt8});
}

/// A stack that lies where it belongs is left as it is. tests/core/align_test.cpp has those that do not.
Cases unmovedCases(const std::string& settings, bool interpolates) {
    const auto make = [&](const Index3& size, DType dtype) {
        return Case{settings, size, dtype, interpolates ? Float32 : dtype, kExact, std::identity()};
    };
    return {small(make({6, 18, 20}, UInt16)), make(kOdd, UInt8), make(kOdd, Float32),
            make({1, 41, 60}, UInt16)};
}

}  // namespace

CaseMakers frameCaseMakers() {
    return {{"select_channels", [] { return copyCases("keep=0,0"); }},
            {"merge_channels", [] { return copyCases("other=source"); }},
            {"drift", [] { return unmovedCases("field=common", true); }},
            {"align_channels", [] { return unmovedCases("", true); }},
            {"register", [] { return unmovedCases("to=source", true); }},
            {"stitch", [] { return unmovedCases("", false); }},
            {"time_gaussian", [] { return blendCases("sigma=1", ref::gaussianWeights(1).at(4)); }},
            {"time_mean", [] { return blendCases("size=5", 0.2); }},
            {"time_median", [] { return copyCases("size=3"); }}};
}

}  // namespace voxkiln::testing
