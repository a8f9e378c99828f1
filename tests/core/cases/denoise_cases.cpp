#include <algorithm>
#include <cmath>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"

namespace voxkiln::testing {
namespace {

double strengthFor(DType dtype) {
    return dtype == UInt16 ? 20000 : 400;
}

Index3 radiusOf(const Index3& window) {
    return {window[0] / 2, window[1] / 2, window[2] / 2};
}

Cases nonLocalMeansCases() {
    Cases cases =
        briefWindowCases([](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge) {
            const Index3 search = radiusOf(window);
            const Index3 patch{search[0] % 2, 1, search[2] - 1};
            return Case{"sigma=" + formatNumber(strengthFor(dtype)) + " patch_radius=" + listOf(patch) +
                            " search_radius=" + listOf(search) + settingsOf(edge),
                        size,
                        dtype,
                        Float32,
                        kLinear,
                        [=](const ref::Array& in) {
                            return ref::nonLocalMeans(in, strengthFor(dtype), patch, search, edge);
                        }};
        });
    // The largest patches of a GPU's tiles, and the smallest beyond them.
    for (const Index3& patch : {Index3{4, 4, 4}, Index3{3, 0, 2}, Index3{1, 5, 0}, Index3{0, 0, 0}}) {
        cases.push_back({"sigma=20000 patch_radius=" + listOf(patch) + " search_radius=1,0,1", kOdd, UInt16,
                         Float32, kLinear, [=](const ref::Array& in) {
                             return ref::nonLocalMeans(in, 20000, patch, {1, 0, 1}, {"nearest"});
                         }});
    }
    cases.push_back(small({"sigma=20000 patch_radius=5,0,0 search_radius=0,1,0", kTiny, UInt16, Float32,
                           kLinear, [](const ref::Array& in) {
                               return ref::nonLocalMeans(in, 20000, {5, 0, 0}, {0, 1, 0}, {"nearest"});
                           }}));
    cases.push_back({"sigma=90 patch_radius=1 search_radius=1 shot_noise=true mode=constant cval=99.625",
                     kLittle, UInt16, Float32, kLinear, [](const ref::Array& in) {
                         const ref::Array even =
                             ref::map(in, [](double value) { return 2 * std::sqrt(value + 0.375); });
                         return ref::map(ref::nonLocalMeans(even, 90, {1, 1, 1}, {1, 1, 1}, {"constant", 20}),
                                         [](double value) { return value * value / 4 - 0.375; });
                     }});
    return cases;
}

Cases bilateralCases() {
    return briefWindowCases([](const Index3& window, const Index3& size, DType dtype, const ref::Edge& edge) {
        return Case{"sigma_intensity=" + formatNumber(strengthFor(dtype)) +
                        " sigma_space=0.7,1,2 radius=" + listOf(radiusOf(window)) + settingsOf(edge),
                    size,
                    dtype,
                    Float32,
                    kLinear,
                    [=](const ref::Array& in) {
                        return ref::bilateral(in, radiusOf(window), strengthFor(dtype), {0.7, 1, 2}, edge);
                    }};
    });
}

Cases totalVariationCases() {
    const auto make = [](int iterations, const Index3& size, DType dtype) {
        return Case{
            "weight=" + formatNumber(strengthFor(dtype) / 2) + " iterations=" + std::to_string(iterations),
            size,
            dtype,
            Float32,
            kLinear,
            [=](const ref::Array& in) {
                return ref::totalVariation(in, strengthFor(dtype) / 2, iterations);
            }};
    };
    return {make(4, kOdd, UInt16),         make(1, kLittle, UInt16),          make(50, kLittle, Float32),
            make(9, kPlane, UInt16),       make(5, kLongAxes[0], UInt16),     make(5, kLongAxes[1], UInt16),
            make(5, kLongAxes[2], UInt16), small(make(3, {3, 5, 40}, UInt16))};
}

}  // namespace

CaseMakers denoiseCaseMakers() {
    return {{"nlm", nonLocalMeansCases}, {"bilateral", bilateralCases}, {"tv", totalVariationCases}};
}

}  // namespace voxkiln::testing
