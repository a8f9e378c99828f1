// What the conformance cases cannot show: precision, placement, errors and the typed functions.

#include <cmath>

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/engine/host_formula.h"
#include "core/ops/transform/affine.h"
#include "core/ops/transform/bin.h"
#include "core/ops/transform/crop.h"
#include "core/ops/transform/flip.h"
#include "core/ops/transform/geometric_transform.h"
#include "core/ops/transform/isotropic.h"
#include "core/ops/transform/map_coordinates.h"
#include "core/ops/transform/pad.h"
#include "core/ops/transform/rotate.h"
#include "core/ops/transform/shift.h"
#include "core/ops/transform/transpose.h"
#include "tests/core/support/reference_geometry.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

reference::Array transformed(const Volume& input, const std::vector<std::string>& steps) {
    return reference::Array::of(evaluate(input, steps).volume);
}

VolumeInfo infoAfter(const std::string& step, const Spacing& spacing = {2.0, 0.5, 0.25}) {
    return graphOf(randomVolume({.space = {6, 9, 20}}, DType::UInt16, spacing), {step}).result().info;
}

TEST(Geometry, IsPreciseAtTheEndOfAnAxisOf100000) {
    const Volume input = randomVolume({.space = {1, 1, 100000}}, DType::UInt16);
    const reference::Array expected = reference::warp(reference::Array::of(input), {1, 1, 100000},
                                                      [](double z, double y, double x) {
                                                          return Vector3{z, y, 0.9999371 * x + 0.123};
                                                      },
                                                      1, {"constant"});
    for (const char* step :
         {"affine matrix=1,0,0,0,0,1,0,0,0,0,0.9999371,0.123", "geometric_transform x=0.9999371*x+0.123"}) {
        EXPECT_TRUE(agrees(transformed(input, {step}), expected, 0.02)) << step;
    }
}

TEST(Geometry, NearestRoundsTiesUp) {
    const Volume input = volumeOf({.space = {1, 6, 6}}, DType::UInt16,
                                  [](Frame, const Index3& at) { return static_cast<double>(at[kX]); });
    const reference::Array expected = reference::Array::from({1, 6, 6}, [](const Index3& at) {
        const std::int64_t rounded = (at[kY] * 3 + at[kX] + 2 + 5) / 10;
        return static_cast<double>(rounded);
    });
    EXPECT_TRUE(agrees(
        transformed(input, {"affine matrix=1,0,0,0,0,1,0,0,0,0.3,0.1,0.2 interpolation=nearest"}), expected));
}

TEST(Geometry, WholeCoordinatesCopyAndKeepNanToItself) {
    const double nan = std::nan("");
    const Volume input = rowOf(DType::Float32, {1, nan, 3, HUGE_VAL, 5});
    for (const std::string interpolation : {"nearest", "linear", "cubic"}) {
        EXPECT_TRUE(agrees(transformed(input, {"shift offset=1 interpolation=" + interpolation}),
                           {{1, 1, 5}, {0, 1, nan, 3, HUGE_VAL}}));
    }
    EXPECT_TRUE(
        agrees(transformed(input, {"shift offset=0.5"}), {{1, 1, 5}, {0.5, nan, nan, HUGE_VAL, HUGE_VAL}}));
    EXPECT_TRUE(agrees(transformed(input, {"bin size=2"}), {{1, 1, 2}, {nan, HUGE_VAL}}));
}

TEST(Geometry, QuarterTurnsAreExact) {
    const Volume input = randomVolume({.space = {3, 8, 13}}, DType::UInt16);
    EXPECT_TRUE(agrees(transformed(input, {"rotate angle=90 expand=true interpolation=cubic"}),
                       transformed(input, {"transpose", "flip axes=y"})));
}

TEST(Geometry, PaddingAndCroppingToAShapeUndoEachOther) {
    const Volume input = randomVolume({.space = {4, 5, 6}}, DType::UInt16);
    EXPECT_TRUE(hasSameBits(evaluate(input, {"pad_to_shape shape=7,8,11", "pad_to_shape shape=4,5,6"}).volume,
                            input));
}

TEST(Geometry, CoordinatesThatAreNotFiniteReadCval) {
    const Volume input = rowOf(DType::Float32, {1.5, std::nan(""), -HUGE_VAL, 1e30, 4, 8});
    EXPECT_TRUE(agrees(transformed(input, {"map_coordinates x=source mode=nearest cval=7"}),
                       {{1, 1, 6}, {std::nan(""), 7, 7, 7, 4, 8}}));
    EXPECT_TRUE(
        agrees(transformed(rowOf(DType::Float32, {1, 2, 3}), {"geometric_transform x=sqrt(x-1) cval=7"}),
               {{1, 1, 3}, {7, 1, 2}}));
}

TEST(Geometry, TheOutsideOfAComplexStackIsReal) {
    const Volume input = rowOf(DType::Complex64, {1, 2, 3, 4});
    EXPECT_TRUE(agrees(transformed(input, {"pad width=1 cval=9"}), {{1, 1, 8}, {9, 0, 1, 2, 3, 4, 9, 0}}));
    EXPECT_TRUE(agrees(transformed(input, {"shift offset=0.5 cval=9"}), {{1, 1, 4}, {5, 1, 2, 3}}));
    EXPECT_TRUE(
        failsWith<UsageError>("real coordinates", [&] { graphOf(input, {"map_coordinates x=source"}); }));
}

TEST(Geometry, OneChannelCanBeShifted) {
    const Volume input = randomVolume({.c = 2, .space = {1, 1, 3}}, DType::UInt16);
    const Volume result = evaluate(input, {"shift offset@1=1"}).volume;
    EXPECT_EQ(result.at({0, 0}, {0, 0, 2}), input.at({0, 0}, {0, 0, 2}));
    EXPECT_EQ(result.at({0, 1}, {0, 0, 2}), input.at({0, 1}, {0, 0, 1}));
}

TEST(Geometry, ResultsKnowWhereTheyLie) {
    EXPECT_EQ(infoAfter("crop box=1:,2:,4:").placement.apply({0, 0, 0}), (Vector3{2, 1, 1}));
    EXPECT_EQ(infoAfter("pad width=1um").placement.apply({1, 2, 4}), (Vector3{0, 0, 0}));
    EXPECT_EQ(infoAfter("bin size=2,3,1").placement.apply({1, 0, 0}), (Vector3{5, 0.5, 0}));
    EXPECT_EQ(infoAfter("bin size=2,3,1").spacing, (Spacing{4.0, 1.5, 0.25}));
    EXPECT_EQ(infoAfter("isotropic").spacing, (Spacing{0.25, 0.25, 0.25}));
    const Vector3 middle{5, 2, 2.375};
    const VolumeInfo resliced = infoAfter("transpose order=yxz");
    EXPECT_EQ(resliced.spacing, (Spacing{0.5, 0.25, 2.0}));
    EXPECT_EQ(resliced.placement.steps(), (Vector3{0.5, 0.25, 2}));
    EXPECT_EQ(resliced.placement.apply({4, 9.5, 2.5}), middle);
    const VolumeInfo turned = infoAfter("rotate angle=90 expand=true");
    EXPECT_EQ(turned.shape.space, (Index3{6, 10, 18}));
    EXPECT_EQ(turned.placement.apply({2.5, 4.5, 8.5}), middle);
}

TEST(Geometry, ATileReadsOnlyWhatMapsOntoIt) {
    const Volume input(VolumeInfo::of({.space = {1, 1, 10000}}, DType::UInt8));
    const auto read = [&](const std::string& step) {
        return graphOf(input, {step})
            .result()
            .channels[0]
            .task->inputBox(0, Box3::at({0, 0, 100}, {1, 1, 10}))[kX];
    };
    EXPECT_EQ(read("shift offset=5000 mode=reflect"), (Range{4890, 4900}));
    EXPECT_TRUE((Range{195, 225}).contains(read("geometric_transform x=2*x+3*sin(x)")));
}

TEST(Geometry, BoundsOfAFormulaHoldAllItsValues) {
    std::vector<double> samples;
    for (int i = -40; i <= 60; ++i) {
        samples.push_back(i / 8.0);
    }
    std::vector<std::vector<double>> rows;
    for (const char* text : {"x*x-3*x",
                             "-x/7",
                             "1/x",
                             "x^2",
                             "x^3",
                             "x^-1",
                             "x^0.5",
                             "2^x",
                             "x^x",
                             "x%-3",
                             "abs(x-1)",
                             "hypot(x,2)",
                             "sqrt(x)+log(x)+log2(x)+log10(x)",
                             "exp(-x)",
                             "sin(x)*cos(x)",
                             "tan(x)",
                             "asin(x)+acos(x)",
                             "atan(x)+atan2(x,-1)",
                             "floor(x)+ceil(x)+round(x)",
                             "min(x,1)*max(x,2)",
                             "clip(x,-1,2)",
                             "where(x<0 or not x>=3,-x,x+9)",
                             "isnan(sqrt(x))+(x==1)+(x!=2 and x<=3)+(x>0)"}) {
        const HostFormula formula(Formula::parse(text, {"x"}));
        for (std::size_t first = 0; first + 20 < samples.size(); first += 10) {
            const std::vector<std::vector<double>> part{{&samples[first], &samples[first + 20]}};
            const Interval bounds = formula.bounds(std::array{Interval{part[0].front(), part[0].back()}});
            for (const double value : formula.evaluate(part, rows)) {
                EXPECT_FALSE(value < bounds.low || value > bounds.high) << text << " gives " << value;
            }
        }
    }
}

TEST(Geometry, BadSettingsNameTheirCause) {
    for (const auto& [step, cause] : std::vector<std::pair<std::string, std::string>>{
             {"affine matrix=1,0,0,1", "12 numbers"},
             {"affine matrix=1,0,0,0,0,1,0,0,0,0,1,0,0,0,1,1", "0,0,0,1"},
             {"affine matrix=1,0,0,0,0,1,0,0,0,0,1e9,0", "reaches"},
             {"shift interpolation=nearest cval=-1", "uint16"},
             {"rotate direction=0,0,0", "not all 0"},
             {"rotate angle=10 axis=y", "along z is unknown"},
             {"isotropic", "along z is unknown"},
             {"bin size=7", "does not fit"},
             {"crop box=0:7,:,:", "0:6"},
             {"pad width=1.5", "whole number"},
             {"pad width=1e8", "too large"},
             {"geometric_transform x='x); out[0] = (1'", "expected an operator"},
             {"geometric_transform x=w", "unknown name"}}) {
        EXPECT_TRUE(failsWith<UsageError>(cause, [&text = step] {
            infoAfter(text, {std::nullopt, 0.5, 0.5});
        })) << step;
    }
    EXPECT_TRUE(failsWith<UsageError>("do not match", [] {
        graphOf(randomVolume({.space = {2, 3, 4}}, DType::UInt16),
                {"pad id=wide", "map_coordinates y=source x=wide"});
    }));
}

TEST(Geometry, TypedFunctionsAgreeWithTheirSteps) {
    Context& context = nativeContext();
    const Spacing spacing{2.0, 1.0, 1.0};
    const Volume input = randomVolume({.space = {5, 7, 11}}, DType::UInt16, spacing);
    const DeviceArray array = context.memory().allocate(DType::UInt16, {5, 7, 11});
    context.transfers().upload(array, input.bytes());
    const auto expectSame = [&](const DeviceArray& result, const std::string& step) {
        Volume found(VolumeInfo::of({.space = result.size}, result.dtype));
        context.transfers().download(result, found.bytes());
        EXPECT_TRUE(hasSameBits(found, evaluate(input, {step}).volume)) << step;
    };
    const Sampling wrapped{Interpolation::Linear, {BorderMode::Wrap}};
    expectSame(shift(context, array, {1.5, -9, 0.25}, wrapped), "shift offset=1.5,-9,0.25 mode=wrap");
    expectSame(affine(context, array, Placement::scaling({1, 0.5, 2}), {4, 9, 6}),
               "affine matrix=1,0,0,0,0,0.5,0,0,0,0,2,0 shape=4,9,6");
    expectSame(rotate(context, array, {20, {0, 1, 0}, {2, 1, 1}, Vector3{1, 2, 3}}),
               "rotate angle=20 axis=y center=1,2,3");
    expectSame(makeIsotropic(context, array, spacing), "isotropic");
    expectSame(bin(context, array, {2, 2, 2}), "bin");
    expectSame(crop(context, array, Box3::at({1, 2, 3}, {2, 3, 4})), "crop box=1:3,2:5,3:7");
    expectSame(pad(context, array, {1, 2, 3}, {0, 1, 0}), "pad width=1,2,3 after=0,1,0");
    expectSame(padToShape(context, array, {8, 8, 16}), "pad_to_shape");
    expectSame(flip(context, array, {true, false, true}), "flip axes=zx");
    expectSame(transpose(context, array, {kY, kX, kZ}), "transpose order=yxz");
    expectSame(mapCoordinates(context, array, {std::nullopt, array, std::nullopt}, true, wrapped),
               "map_coordinates y=source relative=true mode=wrap");
    expectSame(geometricTransform(context, array, {"z", "y/2", "x+y"}, array.size),
               "geometric_transform y=y/2 x=x+y");
}

}  // namespace
}  // namespace voxkiln::testing
