#include <cmath>
#include <numbers>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_geometry.h"

namespace voxkiln::testing {
namespace {

/// The same on complex voxels, whose parts the reference takes one at a time. Only for a cval of 0.
Case onComplex(Case of) {
    of.input = of.result = Complex64;
    of.expected = [real = of.expected](const ref::Array& input) {
        const auto part = [&](int which) {
            return real(
                ref::Array::from({input.size[kZ], input.size[kY], input.size[kX] / 2}, [&](const Index3& at) {
                    return input.at({at[kZ], at[kY], 2 * at[kX] + which});
                }));
        };
        const std::array parts{part(0), part(1)};
        const Index3& size = parts[0].size;
        return ref::Array::from({size[kZ], size[kY], 2 * size[kX]}, [&](const Index3& at) {
            return parts[at[kX] % 2].at({at[kZ], at[kY], at[kX] / 2});
        });
    };
    return of;
}

Cases zoomCases() {
    const auto make = [](const Vector3& factor, const Index3& size, DType dtype, int order, bool antialias) {
        Index3 zoomed{};
        for (int axis = 0; axis < 3; ++axis) {
            zoomed[axis] =
                static_cast<std::int64_t>(std::nearbyint(static_cast<double>(size[axis]) * factor[axis]));
        }
        const std::string interpolation = order == 0 ? "nearest" : order == 1 ? "linear" : "cubic";
        return Case{"factor=" + listOf(factor) + " interpolation=" + interpolation +
                        (antialias ? "" : " antialias=no"),
                    size,
                    dtype,
                    order == 0 ? dtype : Float32,
                    order == 0 ? kExact : kLinear,
                    [=](const ref::Array& input) { return ref::zoom(input, zoomed, order, antialias); }};
    };
    Cases cases;
    for (const int order : {0, 1, 3}) {
        cases.push_back(make({2, 1.3, 0.5}, kOdd, UInt16, order, true));
        cases.push_back(make({0.3, 0.21, 1}, kOdd, UInt16, order, false));
        cases.push_back(make({1, 0.4, 1.7}, kPlane, UInt16, order, true));
        cases.push_back(onComplex(make({2, 1.3, 0.5}, kLittle, Float32, order, true)));
        cases.push_back(make({3, 1, 1}, kPlane, UInt16, order, true));
        cases.push_back(small(make({0.5, 3, 2.5}, kTiny, UInt16, order, true)));
        for (const Index3& size : kLongAxes) {
            cases.push_back(make({1.37, 1.37, 1.37}, size, UInt16, order, true));
        }
    }
    for (const DType dtype : kAllDTypes) {
        cases.push_back(make({2, 2, 2}, kLittle, dtype, 0, true));
        cases.push_back(make({2, 2, 2}, kLittle, dtype, 1, true));
    }
    cases.push_back(small(make({1, 2, 2}, kLittle, UInt16, 1, true)));
    cases.push_back(as(UInt8, make({2, 2, 2}, kOdd, UInt8, 1, true)));
    return cases;
}

Cases projectCases() {
    const auto make = [](const std::string& method, int axis, const Index3& size, DType dtype) {
        const std::map<std::string, ref::Reducer> reducers{
            {"max", ref::maximumOf}, {"min", ref::minimumOf}, {"mean", ref::meanOf}, {"sum", ref::sumOf}};
        const bool copies = method == "max" || method == "min";
        return Case{"method=" + method + " axis=" + "zyx"[axis],
                    size,
                    dtype,
                    copies ? dtype : Float32,
                    copies ? kExact : kLinear,
                    [axis, reduce = reducers.at(method)](const ref::Array& in) {
                        return ref::project(in, axis, reduce);
                    }};
    };
    Cases cases{small(make("max", 0, kLittle, UInt16)), make("max", 0, kPlane, UInt16),
                make("min", 1, kOdd, UInt16), make("mean", 0, kOdd, Float32),
                make("sum", 0, kLittle, Float32)};
    for (int axis = 0; axis < 3; ++axis) {
        cases.push_back(make("max", axis, kOdd, UInt16));
        cases.push_back(make("mean", axis, kLongAxes[axis], UInt16));
        cases.push_back(as(UInt32, make("sum", axis, kLongAxes[axis], UInt16)));
    }
    for (const DType dtype : kAllDTypes) {
        cases.push_back(make("max", 0, kOdd, dtype));
    }
    return cases;
}

constexpr Index3 kMiddling{7, 9, 31};

/// `settings` say what `mapping` does.
Case warpCase(const std::string& settings, const Index3& size, const Index3& resultSize,
              const ref::Mapping& mapping, int order, const ref::Edge& edge, DType dtype = UInt16) {
    const std::string interpolation = order == 0 ? "nearest" : order == 1 ? "linear" : "cubic";
    return {settings + " interpolation=" + interpolation + settingsOf(edge),
            size,
            dtype,
            order == 0 ? dtype : Float32,
            order == 0 ? kExact : kLinear,
            [=](const ref::Array& input) { return ref::warp(input, resultSize, mapping, order, edge); }};
}

/// For an operation that only moves voxels.
Case copyCase(const std::string& settings, const Index3& size, const Index3& resultSize,
              const ref::Mapping& mapping, DType dtype = UInt16, const ref::Edge& edge = {"constant"}) {
    Case made = warpCase("", size, resultSize, mapping, 0, edge, dtype);
    made.settings = settings;
    return made;
}

ref::Mapping movedBy(const Vector3& by) {
    return [by](double z, double y, double x) { return Vector3{z - by[0], y - by[1], x - by[2]}; };
}

Cases applyTransformCases() {
    const auto make = [](const Vector3& by, const Index3& size, int order, const ref::Edge& edge) {
        Case made = warpCase("transform=step1", size, size, movedBy(by), order, edge);
        made.before = {"make_transform shift=" + listOf(by)};
        made.spacing = {2, 0.5, 0.25};
        return made;
    };
    return {small(make({0.5, -1.25, 3}, kLittle, 1, {"nearest"})),
            make({2, 0.25, -7.5}, kOdd, 3, {"reflect"}), make({0, 3, -17}, kPlane, 0, {"constant", 17})};
}

Cases makeTransformCases() {
    // Twice the size about the middle of 5 x 7 x 11 voxels, and then shifted.
    const auto row = [](const ref::Array&) {
        return ref::Array{{1, 1, 12},
                          {(1 - 2) * 2, (2 - 3) * 0.5, (8 - 5) * 0.25, 2, 0, 0, 0, 2, 0, 0, 0, 2}};
    };
    return {small({.settings = "scale=2 shift=1,2,8",
                   .size = kLittle,
                   .input = UInt16,
                   .result = UInt16,
                   .match = kExact,
                   .expected = row,
                   .spacing = {2, 0.5, 0.25}})};
}

Cases resampleCases() {
    const auto make = [](const Index3& size, int order) {
        const auto centres = [](double z, double y, double x) { return Vector3{z, 2 * y + 0.5, 3 * x + 1}; };
        Case made = warpCase("input=source like=step1", size, {size[kZ], size[kY] / 2, size[kX] / 3}, centres,
                             order, {"nearest"});
        made.before = {"bin size=1,2,3"};
        return made;
    };
    return {small(make({5, 8, 12}, 1)), make({19, 24, 36}, 3), make({1, 40, 300}, 1)};
}

Cases shiftCases() {
    const auto make = [](const Vector3& by, const Index3& size, int order, const ref::Edge& edge) {
        return warpCase("offset=" + listOf(by), size, size, movedBy(by), order, edge);
    };
    Cases cases{small(make({0.5, -1.25, 3}, kLittle, 1, {"wrap"}))};
    for (const int order : {0, 1, 3}) {
        for (const ref::Edge& edge : kEdges) {
            cases.push_back(make({0, 2.5, -17.3}, {2, 4, 150}, order, edge));
            cases.push_back(make({-40.6, 1, 0}, {90, 3, 4}, order, edge));
            cases.push_back(make({-21, 0.5, 1.25}, {50, 3, 4}, order, edge));
            cases.push_back(make({-7.3, 9.5, 21.75}, kTiny, order, edge));
            cases.push_back(make({0.25, 0.3, -0.4}, {1, 9, 1}, order, edge));
        }
    }
    for (const Index3& size : kLongAxes) {
        cases.push_back(make({0.3, -0.7, 1.1}, size, 1, {"mirror"}));
    }
    return cases;
}

Cases affineCases() {
    using Rows = std::array<std::array<double, 4>, 3>;
    const auto make = [](const Rows& rows, const Index3& size, const Index3& resultSize, int order,
                         const ref::Edge& edge, DType dtype = UInt16) {
        std::vector<std::string> numbers;
        for (const auto& row : rows) {
            numbers.push_back(listOf(row) + "," + formatNumber(row[3]));
        }
        const auto mapping = [rows](double z, double y, double x) {
            const auto along = [&](int i) {
                return rows[i][0] * z + rows[i][1] * y + rows[i][2] * x + rows[i][3];
            };
            return Vector3{along(0), along(1), along(2)};
        };
        return warpCase("matrix=" + join(numbers, ",") + " shape=" + listOf(resultSize), size, resultSize,
                        mapping, order, edge, dtype);
    };
    const Rows oblique{
        {{0.913, 0.207, -0.051, -1.2345}, {-0.311, 1.103, 0.157, -2.7183}, {0.107, -0.419, -0.873, 27.1828}}};
    const Rows inPlane{{{1, 0, 0, 0}, {0, 0.955, -0.295, 14.1421}, {0, 0.295, 0.955, -3.1416}}};
    Cases cases;
    for (const int order : {0, 1, 3}) {
        cases.push_back(
            small(make(oblique, kTiny, {3, 5, 35}, order, {order == 1 ? "reflect" : "constant", 17})));
        for (const ref::Edge& edge : kEdges) {
            cases.push_back(
                make(oblique, order == 3 ? kMiddling : kOdd, {9, 11, order == 3 ? 12 : 45}, order, edge));
        }
        cases.push_back(onComplex(make(inPlane, kMiddling, {7, 3, 20}, order, {"mirror"})));
        cases.push_back(make(inPlane, kPlane, {1, 20, 90}, order, {"constant"}));
    }
    for (const DType dtype : kAllDTypes) {
        cases.push_back(make(inPlane, kOdd, kOdd, 0, {"constant", 100}, dtype));
    }
    for (const DType dtype : {Int8, Float32, Float64}) {
        cases.push_back(make(inPlane, kOdd, kOdd, 1, {"constant", -3.5}, dtype));
    }
    const Rows halves{{{0.5, 0, 0, 0}, {0, 1, 0.5, -3}, {0, 0, 0.5, 0.25}}};
    cases.push_back(as(UInt8, make(halves, kOdd, kOdd, 1, {"nearest"}, UInt8)));
    cases.push_back(as(Int8, make(halves, kOdd, kOdd, 0, {"nearest"}, UInt8)));
    return cases;
}

Cases rotateCases() {
    // Turns the plane of two axes, from `from` towards `to`.
    const auto make = [](const std::string& settings, double degrees, int from, int to, const Index3& size,
                         const Index3& resultSize, int order, const Vector3& spacing) {
        const double angle = degrees * std::numbers::pi / 180;
        const auto mapping = [=](double z, double y, double x) {
            Vector3 place{z, y, x};
            const double u = (place[from] - static_cast<double>(resultSize[from] - 1) / 2) * spacing[from];
            const double v = (place[to] - static_cast<double>(resultSize[to] - 1) / 2) * spacing[to];
            const double turned = std::atan2(v, u) - angle;
            place[from] =
                std::hypot(u, v) * std::cos(turned) / spacing[from] + static_cast<double>(size[from] - 1) / 2;
            place[to] =
                std::hypot(u, v) * std::sin(turned) / spacing[to] + static_cast<double>(size[to] - 1) / 2;
            return place;
        };
        Case made = warpCase("angle=" + formatNumber(degrees) + settings, size, resultSize, mapping, order,
                             {"constant"});
        made.spacing = {spacing[0], spacing[1], spacing[2]};
        return made;
    };
    return {small(make("", 25, kY, kX, kLittle, kLittle, 1, {1, 1, 1})),
            make("", -100, kY, kX, kPlane, kPlane, 1, {1, 0.5, 0.25}),
            make(" axis=y", 33, kX, kZ, kOdd, kOdd, 1, {2, 0.5, 0.5}),
            make(" axis=x", 200, kZ, kY, kMiddling, kMiddling, 3, {2, 0.5, 0.5}),
            make(" direction=0,0,-3", 17, kY, kZ, kOdd, kOdd, 0, {1, 1, 1}),
            make(" expand=true", 90, kY, kX, kOdd, {19, 37, 23}, 0, {1, 1, 1}),
            make(" expand=true", 30, kY, kX, kOdd, {19, 38, 44}, 1, {1, 1, 1})};
}

Cases isotropicCases() {
    const auto make = [](const std::string& settings, const Index3& size, const Index3& zoomed) {
        Case made{settings, size,
                  UInt16,   Float32,
                  kLinear,  [=](const ref::Array& input) { return ref::zoom(input, zoomed, 1, true); }};
        made.spacing = {1.3, 0.5, 0.4};
        return made;
    };
    return {small(make("", kTiny, {6, 4, 4})), make("", kOdd, {62, 29, 37}), make("", kPlane, {1, 51, 301}),
            make("voxel_size=1", kOdd, {25, 12, 15})};
}

Cases binCases() {
    const auto make = [](const Index3& block, const Index3& size, DType dtype, bool sums = false) {
        const double divisor = sums ? 1 : static_cast<double>(product(block));
        return Case{"size=" + listOf(block) + (sums ? " method=sum" : ""),
                    size,
                    dtype,
                    Float32,
                    kLinear,
                    [=](const ref::Array& input) {
                        return ref::map(ref::binSums(input, block),
                                        [&](double sum) { return sum / divisor; });
                    }};
    };
    return {small(make({2, 2, 3}, kLittle, UInt16)),
            make({1, 4, 7}, kPlane, UInt16),
            make({1000, 1, 2}, kLongAxes[kZ], Float32),
            make({2, 3, 2}, kOdd, Float32, true),
            make({3, 2, 5}, kOdd, Float64),
            onComplex(make({2, 2, 2}, kOdd, Float32)),
            as(Int32, make({2, 1, 3}, kOdd, Int32)),
            as(UInt16, make({1, 2, 2}, kOdd, UInt16)),
            as(UInt16, make({1, 1, 2}, kOdd, UInt16, true))};
}

Cases cropCases() {
    return {small(copyCase("box=1:4,:,2:", kLittle, {3, 7, 9}, movedBy({-1, 0, -2}))),
            copyCase("", kOdd, kOdd, movedBy({})),
            copyCase("box=3:17,20:,:30", kOdd, {14, 3, 30}, movedBy({-3, -20, 0}), Float64)};
}

Cases padCases() {
    Cases cases{small(copyCase("width=1,0,2", kLittle, {7, 7, 15}, movedBy({1, 0, 2}))),
                copyCase("width=3", kPlane, {1, 47, 307}, movedBy({0, 3, 3}))};
    for (const ref::Edge& edge : kEdges) {
        cases.push_back(copyCase("width=7,0,13 after=1,11,20" + settingsOf(edge), kLittle, {13, 18, 44},
                                 movedBy({7, 0, 13}), UInt16, edge));
    }
    return cases;
}

Cases padToShapeCases() {
    return {
        small(copyCase("", kLittle, {8, 8, 16}, movedBy({2, 1, 3}))),
        copyCase("axes=yx", kOdd, {19, 32, 64}, movedBy({0, 5, 14})),
        copyCase("shape=22,10,37 mode=mirror", kOdd, {22, 10, 37}, movedBy({2, -6, 0}), UInt16, {"mirror"})};
}

Cases flipCases() {
    return {small(copyCase("", kLittle, kLittle,
                           [](double z, double y, double x) {
                               return Vector3{z, y, 10 - x};
                           })),
            copyCase(
                "axes=zy", kOdd, kOdd,
                [](double z, double y, double x) {
                    return Vector3{18 - z, 22 - y, x};
                },
                Float32),
            copyCase("axes=zyx", kPlane, kPlane, [](double z, double y, double x) {
                return Vector3{z, 40 - y, 300 - x};
            })};
}

Cases transposeCases() {
    return {small(copyCase("", kLittle, {5, 11, 7},
                           [](double z, double y, double x) {
                               return Vector3{z, x, y};
                           })),
            copyCase("order=yxz", kOdd, {23, 37, 19},
                     [](double z, double y, double x) {
                         return Vector3{x, z, y};
                     }),
            copyCase("order=xzy", kOdd, {37, 19, 23},
                     [](double z, double y, double x) {
                         return Vector3{y, x, z};
                     }),
            copyCase("order=xyz", kPlane, {301, 41, 1}, [](double z, double y, double x) {
                return Vector3{x, y, z};
            })};
}

Cases mapCoordinatesCases() {
    // Sixty-fourths, which float32 files hold exactly.
    const ref::Mapping scattered = [](double z, double y, double x) {
        const auto within = [](double number, double span) { return std::fmod(number / 64, span) - 4; };
        return Vector3{within(z * 301 + y * 77 + x * 13, 13), within(z * 59 + x * 211, 15),
                       within(y * 173 + x * 97, 19)};
    };
    const auto file = [&](const Index3& size, int axis) {
        return ref::Array::from(size, [&](const Index3& at) {
            return scattered(static_cast<double>(at[0]), static_cast<double>(at[1]),
                             static_cast<double>(at[2]))[axis];
        });
    };
    const auto make = [&](const Index3& size, int order, const ref::Edge& edge) {
        Case made = warpCase("z=z.tif y=y.tif x=x.tif", kLittle, size, scattered, order, edge);
        made.files = {{"z.tif", file(size, kZ)},
                      {"y.tif", file({size[kZ], 1, size[kX]}, kY)},
                      {"x.tif", file({1, size[kY], size[kX]}, kX)}};
        return made;
    };
    Cases cases{small(make({4, 5, 33}, 1, {"constant", 17}))};
    for (const ref::Edge& edge : kEdges) {
        for (const int order : {0, 1, 3}) {
            cases.push_back(make({6, 9, 21}, order, edge));
        }
    }
    cases.push_back(warpCase("x=x.tif relative=true", kOdd, kOdd,
                             [=](double z, double y, double x) {
                                 return Vector3{z, y, x + scattered(z, y, x)[kX]};
                             },
                             1, {"reflect"}));
    cases.back().files = {{"x.tif", file({1, kOdd[kY], kOdd[kX]}, kX)}};
    return cases;
}

Cases geometricTransformCases() {
    const std::string wavy = "z=z+sin(y/3)*x/20 y='ny-y-sqrt(x)' x='hypot(x-9.3, 2*z)' shape=9,11,30";
    const ref::Mapping wave = [](double z, double y, double x) {
        return Vector3{z + std::sin(y / 3) * x / 20, 9 - y - std::sqrt(x), std::hypot(x - 9.3, 2 * z)};
    };
    Cases cases{small(warpCase("x=x*x/7", kLittle, kLittle,
                               [](double z, double y, double x) {
                                   return Vector3{z, y, x * x / 7};
                               },
                               1, {"constant"}))};
    for (const ref::Edge& edge : kEdges) {
        cases.push_back(warpCase(wavy, kMiddling, {9, 11, 30}, wave, 1, edge));
    }
    cases.push_back(warpCase(wavy, kMiddling, {9, 11, 30}, wave, 3, {"constant", 17}));
    cases.push_back(warpCase("z=y y=z x='where(y<5, x%7, 40/(x-11.5))'", kOdd, kOdd,
                             [](double z, double y, double x) {
                                 return Vector3{y, z, y < 5 ? std::fmod(x, 7) : 40 / (x - 11.5)};
                             },
                             0, {"wrap"}));
    return cases;
}

}  // namespace

CaseMakers transformCaseMakers() {
    return {{"zoom", zoomCases},
            {"project", projectCases},
            {"shift", shiftCases},
            {"resample", resampleCases},
            {"make_transform", makeTransformCases},
            {"apply_transform", applyTransformCases},
            {"affine", affineCases},
            {"rotate", rotateCases},
            {"isotropic", isotropicCases},
            {"bin", binCases},
            {"crop", cropCases},
            {"pad", padCases},
            {"pad_to_shape", padToShapeCases},
            {"flip", flipCases},
            {"transpose", transposeCases},
            {"map_coordinates", mapCoordinatesCases},
            {"geometric_transform", geometricTransformCases}};
}

}  // namespace voxkiln::testing
