#pragma once

#include <map>

#include "core/base/text.h"
#include "tests/core/support/reference.h"

namespace voxkiln::testing {

struct ConformanceCase {
    enum Match {
        kExact,
        kLinear,    ///< within 1e-5 of the largest input magnitude
        kOfResult,  ///< within 2e-6 of the largest magnitude in the result
    };

    std::string settings;  ///< the step, without the operation's name
    Index3 size;
    DType input;
    DType result;
    Match match;
    std::function<reference::Array(const reference::Array&)> expected;
    bool isSmall = false;  ///< part of the run under sanitizers and Oclgrind
    /// Steps before it, which `expected` includes.
    std::vector<std::string> before;
    /// Stacks that the step names as files, by name.
    std::map<std::string, reference::Array> files;
    /// Takes the place of the largest input magnitude, for a result on another scale.
    std::optional<double> magnitude;
    /// For a table of a crop that also depends on the voxels around it.
    std::function<reference::Array(const reference::Array&, const Box3& crop)> expectedIn;
    Spacing spacing;
};

namespace ref = reference;
using Case = ConformanceCase;
using Cases = std::vector<Case>;
/// By the operation's name.
using CaseMakers = std::map<std::string, Cases (*)()>;
using enum DType;
using enum Case::Match;

/// Empty for an operation that has none, which fails the suite.
Cases conformanceCases(const std::string& operation);

// One file in this folder for each.
CaseMakers filterCaseMakers();
CaseMakers transformCaseMakers();
CaseMakers pointCaseMakers();
CaseMakers rankCaseMakers();
CaseMakers convolutionCaseMakers();
CaseMakers denoiseCaseMakers();
CaseMakers measureCaseMakers();
CaseMakers generatorCaseMakers();
CaseMakers fourierCaseMakers();
CaseMakers simulateCaseMakers();
CaseMakers segmentCaseMakers();
CaseMakers restoreCaseMakers();
CaseMakers frameCaseMakers();
CaseMakers objectCaseMakers();
CaseMakers shapeCaseMakers();
CaseMakers markingCaseMakers();

inline constexpr Index3 kOdd{19, 23, 37};
inline constexpr Index3 kLittle{5, 7, 11};
inline constexpr Index3 kTiny{2, 3, 4};
inline constexpr Index3 kPlane{1, 41, 301};
inline constexpr std::array<Index3, 3> kLongAxes{{{4096, 2, 3}, {3, 4096, 2}, {2, 3, 4096}}};
inline const std::vector<ref::Edge> kEdges{{"reflect"}, {"mirror"}, {"nearest"}, {"wrap"}, {"constant", 17}};

template <class Numbers>
std::string listOf(const Numbers& numbers) {
    const auto text = [&](int axis) { return formatNumber(static_cast<double>(numbers[axis])); };
    return join({text(0), text(1), text(2)}, ",");
}

inline std::string settingsOf(const ref::Edge& edge) {
    return " mode=" + edge.mode + " cval=" + formatNumber(edge.cval);
}

/// Those of `convolve` with method=fft.
Cases fftConvolutionCases();

/// Those of `minimum` or `maximum` with shape=ball.
Cases ballCases(ref::Reducer reduce);

Case small(Case of);
/// With dtype= fused into the step. The match must be exact, so this is for steps whose arithmetic is.
Case as(DType result, Case of);

using WindowCase = std::function<Case(const Index3& window, const Index3& size, DType, const ref::Edge&)>;
/// What every filter with a window is tried on. Each voxel type compiles kernels anew, so a filter that adds
/// none of its own may take fewer.
Cases windowCases(const WindowCase& make,
                  const std::vector<DType>& dtypes = {kAllDTypes.begin(), kAllDTypes.end()});
/// Fewer and smaller, for a filter whose reference is slow or whose engine has been through windowCases.
Cases briefWindowCases(const WindowCase& make);
/// What every operation without a window is tried on.
Cases pointCases(const std::function<Case(const Index3& size, DType)>& make,
                 const std::vector<DType>& dtypes = {kAllDTypes.begin(), kAllDTypes.end()});

}  // namespace voxkiln::testing
