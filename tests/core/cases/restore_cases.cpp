#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"
#include "tests/core/support/reference_geometry.h"
#include "tests/core/support/reference_restore.h"

namespace voxkiln::testing {
namespace {

// Every deconvolution here transforms 4 x 6 x 20 voxels, because each shape takes a CPU seconds to plan.
constexpr std::int64_t kDeconvolvedBlock = 10;
constexpr Index3 kLopsidedSize{2, 3, 3};

/// Solves a window for each block along x, and keeps the block. `cornerOf` has the block's first column.
ref::Array inWindows(const ref::Array& input, const Index3& window, const ref::Edge& edge,
                     const std::function<Index3(std::int64_t)>& cornerOf,
                     const std::function<ref::Array(const ref::Array&)>& solve) {
    std::vector<ref::Array> solved;
    for (std::int64_t x = 0; x < input.size[kX]; x += kDeconvolvedBlock) {
        solved.push_back(solve(ref::Array::from(window, [&](const Index3& index) {
            return ref::extendedAt(input, ref::plus(index, cornerOf(x)), edge);
        })));
    }
    return ref::Array::from(input.size, [&](const Index3& index) {
        const std::int64_t block = index[kX] / kDeconvolvedBlock;
        const Index3 corner = cornerOf(block * kDeconvolvedBlock);
        return solved[block].at({index[kZ] - corner[kZ], index[kY] - corner[kY], index[kX] - corner[kX]});
    });
}

Cases richardsonLucyCases() {
    const ref::Array psf = ref::lopsidedPsf(kLopsidedSize);
    const auto make = [&](const Index3& size, bool periodic) {
        const auto expected = [=](const ref::Array& input) {
            return inWindows(
                input, {size[kZ], size[kY], 18}, {"wrap"},
                [&](std::int64_t x) {
                    return Index3{0, 0, periodic ? x - 4 : std::clamp<std::int64_t>(x - 4, 0, size[kX] - 18)};
                },
                [&](const ref::Array& window) {
                    return ref::richardsonLucy(window, psf, 2, {periodic, periodic, false});
                });
        };
        return Case{
            .settings =
                std::string("psf=psf.tif iterations=2 acceleration=none block=10 margin=4 periodic=") +
                (periodic ? "true" : "false"),
            .size = size,
            .input = UInt16,
            .result = Float32,
            .match = kLinear,
            .expected = expected,
            .files = {{"psf.tif", psf}}};
    };
    // A PSF that is a product of lines takes no transform.
    const ref::Array lines = ref::outerProduct({std::vector{0.25, 0.75}, {0.2, 0.5, 0.3}, {0.1, 0.6, 0.3}});
    const Case direct{.settings = "psf=psf.tif iterations=3 acceleration=none",
                      .size = kLittle,
                      .input = UInt16,
                      .result = Float32,
                      .match = kLinear,
                      .expected =
                          [=](const ref::Array& input) {
                              return ref::richardsonLucy(input, lines, 3, {false, false, false});
                          },
                      .files = {{"psf.tif", lines}}};
    return {small(make({3, 4, 395}, false)), make({4, 6, 300}, true), direct};
}

Cases wienerCases() {
    const ref::Array psf = ref::lopsidedPsf(kLopsidedSize);
    const auto make = [&](const ref::Edge& edge, const Index3& size, std::int64_t firstRow) {
        const auto expected = [=](const ref::Array& input) {
            return inWindows(
                input, {4, 6, 20}, edge,
                [&](std::int64_t x) {
                    return Index3{0, firstRow, x - 5};
                },
                [&](const ref::Array& window) { return ref::wiener(window, psf, 0.02); });
        };
        return Case{.settings = "psf=psf.tif weight=0.02 block=10 margin=0,1,5" + settingsOf(edge),
                    .size = size,
                    .input = UInt16,
                    .result = Float32,
                    .match = kLinear,
                    .expected = expected,
                    .files = {{"psf.tif", psf}}};
    };
    return {small(make({"reflect"}, {3, 4, 195}, -1)), make({"constant", 17}, {4, 4, 200}, -1),
            make({"wrap"}, {4, 6, 200}, 0)};
}

Cases deskewCases() {
    const double cosine = std::numbers::sqrt3 / 2;
    const auto make = [](const std::string& settings, const Index3& size, const Index3& resultSize,
                         const ref::Mapping& mapping) {
        return Case{.settings = "angle=30 " + settings,
                    .size = size,
                    .input = UInt16,
                    .result = Float32,
                    .match = kLinear,
                    .expected =
                        [=](const ref::Array& input) {
                            return ref::warp(input, resultSize, mapping, 1, {"constant"});
                        },
                    .spacing = {0.4, 0.2, 0.1}};
    };
    return {small(make("", kLittle, {5, 14, 11},
                       [=](double z, double y, double x) {
                           return Vector3{z, y - 2 * cosine * z, x};
                       })),
            make("axis=x reverse=true step=0.3", kOdd, {19, 23, 84},
                 [=](double z, double y, double x) {
                     return Vector3{z, y, x - 3 * cosine * (18 - z)};
                 }),
            make("coverslip=true", kOdd, {12, 57, 37},
                 [=](double z, double y, double x) {
                     const double row = 22 - 2 * z;
                     return Vector3{(y - cosine * row) / 2, row, x};
                 }),
            make("", kPlane, kPlane, [](double z, double y, double x) {
                return Vector3{z, y, x};
            })};
}

double meanOfArray(ref::Array array) {
    return ref::meanOf(array.values);
}

Cases flatFieldCases() {
    const auto make = [](const Index3& size, const Index3& flatSize, bool darkIsImage) {
        const ref::Array flat = ref::Array::from(flatSize, [](const Index3& index) {
            const bool isDead = index == Index3{0, 1, 2};
            return static_cast<double>(isDead ? 0 : 900 + 7 * index[kZ] + 3 * index[kY] - index[kX]);
        });
        const ref::Array dark = ref::Array::from({1, size[kY], size[kX]}, [&](const Index3& index) {
            return static_cast<double>(100 + (darkIsImage ? index[kX] % 5 : 0));
        });
        const ref::Array gain = ref::difference(flat, dark);
        const auto expected = [=](const ref::Array& input) {
            const double mean = meanOfArray(gain);
            const ref::Array light = ref::difference(input, dark);
            return ref::Array::from(size, [&](const Index3& index) {
                const double own = gain.at({index[kZ] % flatSize[kZ], index[kY], index[kX]});
                return light.at(index) * (own > 0 ? mean / own : 1);
            });
        };
        return Case{.settings = std::string("flat=flat.tif dark=") + (darkIsImage ? "dark.tif" : "100"),
                    .size = size,
                    .input = UInt16,
                    .result = Float32,
                    .match = kLinear,
                    .expected = expected,
                    .files = {{"flat.tif", flat}, {"dark.tif", dark}}};
    };
    return {small(make(kOdd, {1, 23, 37}, false)), make(kOdd, {1, 23, 37}, true), make(kOdd, kOdd, true),
            make(kPlane, kPlane, false)};
}

Cases bleachCases() {
    const auto make = [](const Index3& size, double background) {
        return Case{
            "background=" + formatNumber(background),
            size,
            UInt16,
            Float32,
            kLinear,
            [=](const ref::Array& input) {
                const ref::Array means = ref::project(ref::project(input, kX, ref::meanOf), kY, ref::meanOf);
                return ref::Array::from(size, [&](const Index3& index) {
                    return background + (input.at(index) - background) * (means.values[0] - background) /
                                            (means.values[index[kZ]] - background);
                });
            }};
    };
    return {small(make(kLittle, 0)), make(kOdd, 1000), make(kPlane, 0)};
}

Cases opticalPsfCases() {
    // Without polarisation, the plane of focus is the Airy pattern.
    const auto expected = [](const ref::Array&) {
        const ref::Array airy = ref::Array::from({1, 9, 12}, [](const Index3& index) {
            const double radius = std::hypot(0.1 * static_cast<double>(index[kY] - 4),
                                             0.05 * static_cast<double>(index[kX] - 6));
            const double v = 2 * std::numbers::pi * 0.8 / 0.5 * radius;
            return v > 0 ? std::pow(2 * std::cyl_bessel_j(1, v) / v, 2) : 1;
        });
        const double sum = std::accumulate(airy.values.begin(), airy.values.end(), 0.0);
        return ref::map(airy, [&](double value) { return value / sum; });
    };
    return {small({.settings = "na=0.8 wavelength=0.5 vectorial=false shape=9,12",
                   .size = kTiny,
                   .input = UInt16,
                   .result = Float32,
                   .match = kLinear,
                   .expected = expected,
                   .magnitude = 1,
                   .spacing = {1, 0.1, 0.05}})};
}

/// One bead in the middle of each crop that the suite takes. Each is 4 voxels wide at half its height.
Case threeBeads(const std::function<ref::Array(const ref::Array&)>& expected) {
    const std::string tents =
        "max(1 - abs(z % 11 - 5) / 4, 0) * max(1 - abs(y % 11 - 5) / 4, 0) * "
        "max(1 - abs(x % 13 - 6) / 4, 0)";
    const std::string onDiagonal = "(floor(z / 11) == floor(y / 11)) * (floor(z / 11) == floor(x / 13))";
    return {.settings = "size=9",
            .size = {33, 33, 39},
            .input = UInt16,
            .result = Float32,
            .match = kLinear,
            .expected = expected,
            .isSmall = true,
            .before = {"expression formula='100 + 640 * " + tents + " * " + onDiagonal + "'"},
            .magnitude = 0.01,
            .spacing = {0.5, 0.25, 0.25}};
}

Cases beadPsfCases() {
    return {threeBeads([](const ref::Array&) {
        const std::vector<double> tent{0, 1. / 16, 2. / 16, 3. / 16, 4. / 16, 3. / 16, 2. / 16, 1. / 16, 0};
        return ref::outerProduct({tent, tent, tent});
    })};
}

Cases beadWidthsCases() {
    const auto rowsFor = [](std::int64_t first, std::int64_t count) {
        return ref::Array::from({1, count, 9}, [&](const Index3& cell) {
            const auto row = static_cast<double>(cell[kY]);
            const double bead = static_cast<double>(first) + row;
            return std::array<double, 9>{
                row + 1, (11 * bead + 5) / 2, (11 * bead + 5) / 4, (13 * bead + 6) / 4, 2, 1, 1,
                640,     std::nan("")}[cell[kX]];
        });
    };
    Case beads = threeBeads([=](const ref::Array&) { return rowsFor(0, 3); });
    beads.expectedIn = [=](const ref::Array&, const Box3& crop) { return rowsFor(crop[kZ].begin / 11, 1); };
    return {beads};
}

}  // namespace

/// Without noise, a point is all that is left.
Cases removeBackgroundCases() {
    const auto make = [](const Index3& size) {
        return Case{.settings = "size=5",
                    .size = size,
                    .input = UInt16,
                    .result = Float32,
                    .match = kLinear,
                    .expected =
                        [size](const ref::Array&) {
                            return ref::Array::from(size, [](const Index3& at) {
                                return at == Index3{0, 11, 18} ? 900.0 : 0.0;
                            });
                        },
                    .before = {"expression formula='100 + 900 * (z == 0) * (y == 11) * (x == 18)'"},
                    .magnitude = 1000};
    };
    return {small(make(kOdd)), make(kPlane)};
}

Cases cameraCases() {
    return {{.size = kLittle,
             .input = UInt16,
             .result = Float32,
             .match = kExact,
             .expected =
                 [](const ref::Array&) {
                     return ref::Array::from({1, 1, 4}, [](const Index3&) { return 0.0; });
                 },
             .isSmall = true,
             .before = {"expression formula=100+x"}}};
}

CaseMakers restoreCaseMakers() {
    return {{"richardson_lucy", richardsonLucyCases},
            {"wiener", wienerCases},
            {"remove_background", removeBackgroundCases},
            {"camera", cameraCases},
            {"deskew", deskewCases},
            {"flat_field", flatFieldCases},
            {"bleach_correction", bleachCases},
            {"psf", opticalPsfCases},
            {"bead_psf", beadPsfCases},
            {"bead_widths", beadWidthsCases}};
}

}  // namespace voxkiln::testing
