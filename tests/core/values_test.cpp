// NaN, infinities, rounding, and the ends of each type's range.

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "core/ops/engine/selection_network.h"
#include "core/pipeline/self_test.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

namespace ref = reference;
using ref::Array;
using Values = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Array resultOf(const Volume& input, const std::string& step) {
    return Array::of(evaluate(input, {step}).volume);
}

double statistic(const Volume& input, const std::string& column) {
    const Table table = evaluate(input, {"statistics"}).table.asRows();
    return std::get<double>(
        table.rows.at(0).at(std::ranges::find(table.columns, column) - table.columns.begin()));
}

class NonFinite : public ::testing::TestWithParam<DeviceKind> {
protected:
    NonFinite() {
        voxels_.values[700] = kNan;
        voxels_.values[1500] = -kNan;
        voxels_.values[2300] = kInfinity;
        voxels_.values[3100] = -kInfinity;
    }

    Array run(const std::string& step) const {
        const Graph graph = graphOf(volumeOf(voxels_, DType::Float32), {step});
        return Array::of(evaluate(contextFor(GetParam()), graph.result()).volume);
    }

    Array voxels_ = Array::of(randomVolume({.space = {6, 19, 40}}, DType::Float32));
};

TEST_P(NonFinite, ReachOnlyTheWindowsThatHoldThem) {
    EXPECT_TRUE(agrees(run("gaussian sigma=0.4"), ref::gaussian(voxels_, {0.4, 0.4, 0.4}), 1e-2));
    EXPECT_TRUE(agrees(run("mean size=3"), ref::windowFilter(voxels_, {3, 3, 3}, {}, ref::meanOf), 1e-2));
    EXPECT_TRUE(agrees(run("minimum size=3"), ref::windowFilter(voxels_, {3, 3, 3}, {}, ref::minimumOf)));
    EXPECT_TRUE(
        agrees(run("maximum size=3,3,15"), ref::windowFilter(voxels_, {3, 3, 15}, {}, ref::maximumOf)));
    EXPECT_TRUE(agrees(run("zoom factor=1"), voxels_));
}

TEST_P(NonFinite, InAMedianANanStaysAndCountsAsMinusInfinity) {
    std::fill_n(voxels_.values.begin(), 1400, kNan);
    voxels_.values[100] = 5;
    Array expected =
        ref::windowFilter(ref::map(voxels_, [](double v) { return std::isnan(v) ? -kInfinity : v; }),
                          {3, 3, 3}, {}, ref::medianOf);
    std::ranges::transform(expected.values, voxels_.values, expected.values.begin(),
                           [](double median, double own) { return std::isnan(own) ? own : median; });
    ASSERT_EQ(expected.values[100], -kInfinity);
    EXPECT_TRUE(agrees(run("median size=3"), expected));
}

TEST_P(NonFinite, AreLeftOutOfOtsusHistogram) {
    const double limit = ref::otsu(voxels_, false);
    EXPECT_TRUE(
        agrees(run("threshold"), ref::map(voxels_, [&](double value) { return value > limit ? 1 : 0; })));
}

INSTANTIATE_TEST_SUITE_P(Kernels, NonFinite, ::testing::Values(DeviceKind::Cpu, DeviceKind::Gpu),
                         [](const auto& named) { return deviceKindName(named.param); });

TEST(Conversion, RoundsHalfToEvenAndSaturates) {
    const Values awkward{0.5,    1.5,    2.5,        -0.5,       -1.5,        127.5,
                         -128.5, 255.49, 2147483647, 2147483648, -2147483649, 1e30,
                         -1e300, 1e-42,  1e-320,     -0.0,       4294967295,  16777217,
                         3.5e38, kNan,   0x1p-150,   0x1.8p-149, kInfinity,   -kInfinity};
    for (const auto& [from, to] : std::vector<std::pair<DType, DType>>{{DType::Float64, DType::Int8},
                                                                       {DType::Float64, DType::Int32},
                                                                       {DType::Float64, DType::UInt32},
                                                                       {DType::Float64, DType::Float32},
                                                                       {DType::Float32, DType::Int8},
                                                                       {DType::Float32, DType::Int32},
                                                                       {DType::Float32, DType::UInt32},
                                                                       {DType::Float32, DType::Float64}}) {
        const Volume input = rowOf(from, awkward);
        const DType result = to;
        EXPECT_TRUE(
            agrees(resultOf(input, "convert dtype=" + dtypeName(to)),
                   ref::map(Array::of(input), [&](double value) { return ref::converted(value, result); })))
            << dtypeName(from) << " to " << dtypeName(to);
    }
}

TEST(Conversion, ReportsClippingOnlyIfItHappened) {
    EXPECT_EQ(
        evaluate(rowOf(DType::UInt16, {1, 128}), {"convert dtype=int8"}).report.notices,
        std::vector<std::string>{"In step 1 (convert), values outside the range of int8 were clipped."});
    EXPECT_TRUE(evaluate(rowOf(DType::UInt16, {1, 127}), {"convert dtype=int8"}).report.notices.empty());
    EXPECT_TRUE(
        evaluate(rowOf(DType::UInt8, Values(70, 255)), {"gaussian dtype=same"}).report.notices.empty());
}

TEST(Mean, OfEqualVoxelsIsTheirValue) {
    const Volume flat =
        volumeOf({.space = {8, 9, 10}}, DType::UInt16, [](Frame, const Index3&) { return 100; });
    EXPECT_TRUE(agrees(resultOf(flat, "mean size=7"), Array::of(flat)));
}

TEST(Threshold, IsExactAtTheValueAndAtTheEndsOfTheRange) {
    const Volume bytes = rowOf(DType::UInt8, {0, 7, 8, 255});
    EXPECT_EQ(resultOf(bytes, "threshold value=7").values, (Values{0, 0, 1, 1}));
    EXPECT_EQ(resultOf(bytes, "threshold value=-0.5").values, (Values{1, 1, 1, 1}));
    EXPECT_EQ(resultOf(bytes, "threshold value=255").values, (Values{0, 0, 0, 0}));
    EXPECT_EQ(resultOf(rowOf(DType::UInt32, {4294967294, 4294967295}), "threshold value=4294967294").values,
              (Values{0, 1}));
    const Volume floats = rowOf(DType::Float32, {-kInfinity, -0.0, 0, 0.1, kInfinity, kNan, -kNan});
    EXPECT_EQ(resultOf(floats, "threshold value=-0").values, (Values{0, 0, 0, 1, 1, 0, 0}));
    EXPECT_EQ(resultOf(floats, "threshold value=0.1").values, (Values{0, 0, 0, 0, 1, 0, 0}));
    EXPECT_EQ(resultOf(floats, "threshold value=-1e300").values, (Values{0, 1, 1, 1, 1, 0, 0}));
    EXPECT_EQ(resultOf(floats, "threshold value=1e300").values, (Values{0, 0, 0, 0, 1, 0, 0}));
}

TEST(Threshold, OtsuFindsNothingInAFlatOrEmptyStack) {
    EXPECT_EQ(resultOf(rowOf(DType::Float32, {2.5, 2.5}), "threshold").values, (Values{0, 0}));
    EXPECT_EQ(resultOf(rowOf(DType::Float32, {kNan, kNan}), "threshold").values, (Values{0, 0}));
}

TEST(Statistics, KeepASmallSpreadOnALargeOffset) {
    EXPECT_DOUBLE_EQ(statistic(rowOf(DType::UInt32, {4e9, 4e9 + 2}), "std"), 1);
    EXPECT_DOUBLE_EQ(statistic(rowOf(DType::Float64, {1e15, 1e15 + 0.5}), "std"), 0.25);
    EXPECT_DOUBLE_EQ(statistic(rowOf(DType::Float64, {-1e300, 3e300}), "std"), 2e300);
    EXPECT_DOUBLE_EQ(statistic(rowOf(DType::Float32, {1e9, 0.125, -1e9}), "sum"), 0.125);
}

TEST(Statistics, LeaveOutNanButNotInfinity) {
    EXPECT_EQ(statistic(rowOf(DType::Float32, {1, kNan, 3}), "mean"), 2);
    EXPECT_EQ(statistic(rowOf(DType::Float32, {1, kInfinity}), "mean"), kInfinity);
    EXPECT_EQ(statistic(rowOf(DType::Float32, {kInfinity}), "min"), kInfinity);
    EXPECT_TRUE(std::isnan(statistic(rowOf(DType::Float32, {-kInfinity, kInfinity}), "mean")));
    EXPECT_TRUE(std::isnan(statistic(rowOf(DType::Float32, {kNan}), "max")));
}

/// Compiling every window would take too long, so the networks are run here, on the host.
TEST(SelectionNetwork, FindsTheRankForEverySmallWindow) {
    using Kind = SelectionNetwork::Instruction::Kind;
    const Array keys = Array::of(randomVolume({.space = {12, 12, 12}}, DType::UInt8));
    std::mt19937 random(1);
    for (std::int64_t i = 0; i < (isSmallRun() ? 162 : 567); ++i) {
        const Index3 window{i / 81 + 1, i / 9 % 9 + 1, i % 9 + 1};
        if (product(window) > 125) {
            continue;
        }
        const auto rank =
            i % 2 == 0 ? product(window) / 2 : static_cast<std::int64_t>(random() % product(window));
        Values values;
        int results = 0;
        for (const auto& step : SelectionNetwork::build(window, rank, {4, 2, 1}).instructions) {
            values.push_back(step.kind == Kind::Load      ? keys.at(step.at)
                             : step.kind == Kind::Minimum ? std::min(values[step.a], values[step.b])
                             : step.kind == Kind::Maximum ? std::max(values[step.a], values[step.b])
                                                          : values[step.a]);
            if (step.kind == Kind::Result) {
                Values sorted = Array::from(window, [&](const Index3& at) {
                                    return keys.at({step.at[kZ] + at[kZ], step.at[kY] + at[kY], at[kX]});
                                }).values;
                std::ranges::sort(sorted);
                ASSERT_EQ(values.back(), sorted[rank]) << formatSize(window) << " rank " << rank;
                ++results;
            }
        }
        ASSERT_EQ(results, 8);
    }
}

TEST(SelfTest, PassesEveryOperationAndCatchesAWrongOne) {
    for (const SelfTestResult& result : runSelfTest(nativeContext(), registry())) {
        EXPECT_TRUE(result.passed) << result.operation << ": " << result.detail;
    }
    Registry faulty;
    Operation swapped = registry().get("maximum");
    swapped.prepare = registry().get("minimum").prepare;
    faulty.add(swapped);
    EXPECT_FALSE(runSelfTest(nativeContext(), faulty).at(0).passed);
}

}  // namespace
}  // namespace voxkiln::testing
