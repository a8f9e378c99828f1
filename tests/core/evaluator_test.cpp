// Pipelines of several steps: branches, barriers, channels, the step cache, and stacks larger than memory.

#include <algorithm>
#include <cmath>

#include "core/device/memory_pool.h"
#include "core/volume/memory_source.h"
#include "tests/core/support/formula_source.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

namespace ref = reference;
using ref::above;
using ref::Array;

constexpr Index3 kTerabyte{10'000, 10'000, 11'000};

Array scrambledBox(const Box3& box) {
    return Array::from(box.size(), [&](const Index3& at) {
        return scrambled({box[kZ].begin + at[kZ], box[kY].begin + at[kY], box[kX].begin + at[kX]});
    });
}

class Evaluating : public ::testing::Test {
protected:
    Evaluation preview(const std::shared_ptr<const Source>& source, const std::vector<std::string>& steps,
                       const Box3& crop, Accuracy accuracy = Accuracy::Exact) {
        return evaluator_.preview(Graph(registry(), pipelineOf(steps), source).result(), Box::in({}, crop),
                                  accuracy);
    }

    Context& context_ = nativeContext();
    Evaluator evaluator_{context_, MemoryBudget::forDevice(context_.device())};
};

TEST_F(Evaluating, AllTenOperationsWithABranchUnderATinyLimit) {
    const Volume input = volumeOf({.space = {26, 60, 70}}, DType::UInt16, [](Frame, const Index3& at) {
        const bool inSpot = std::hypot(at[kZ] - 12, at[kY] % 29 - 14, at[kX] % 33 - 15) < 6;
        return 200 + at[kX] * 3 + scrambled(at) + (inSpot ? 3000 : 0);
    });
    const Graph graph =
        graphOf(input, {"median id=clean size=3 mode=wrap", "minimum size=3,9,9",
                        "maximum size=3,9,9 mode=mirror", "mean id=background size=3 dtype=same",
                        "subtract input=clean other=background", "gaussian sigma=1 mode=wrap",
                        "zoom factor=1,1.5,1.5", "threshold method=otsu", "project", "statistics"});

    const Array clean = ref::windowFilter(Array::of(input), {3, 3, 3}, {"wrap"}, ref::medianOf);
    const Array opened = ref::windowFilter(ref::windowFilter(clean, {3, 9, 9}, {}, ref::minimumOf), {3, 9, 9},
                                           {"mirror"}, ref::maximumOf);
    const Array background = ref::map(ref::windowFilter(opened, {3, 3, 3}, {}, ref::meanOf),
                                      [](double value) { return std::nearbyint(value); });
    const Array zoomed = ref::zoom(ref::gaussian(ref::difference(clean, background), {1, 1, 1}, {"wrap"}),
                                   {26, 90, 105}, 1, true);
    const Array mask = ref::project(above(zoomed, ref::otsu(zoomed, false)), 0, ref::maximumOf);

    constexpr std::uint64_t kLimit = 256 << 10;
    ASSERT_GT(graph.step(6).info.bytes(), 3 * kLimit) << "the stage must spill to disk";
    EXPECT_TRUE(agrees(Array::of(evaluate(context_, graph.step(6), kLimit).volume), zoomed, 1e-5 * 3700));
    const Evaluation tiled = evaluate(context_, graph.step(8), kLimit);
    EXPECT_LE(context_.memory().peakBytes(), kLimit);
    EXPECT_GT(tiled.report.tiles, 50);
    EXPECT_TRUE(agrees(Array::of(tiled.volume), mask));
    EXPECT_TRUE(hasSameBits(tiled.volume, evaluate(context_, graph.step(8)).volume));

    const Table table = evaluate(context_, graph.result(), kLimit).table.asRows();
    const Array expected = ref::statistics(mask);
    ASSERT_GT(expected.values[5], 0);
    EXPECT_EQ(std::get<double>(table.rows.at(0).at(7)), expected.values[5]);
    EXPECT_TRUE(table == evaluate(context_, graph.result()).table.asRows());
}

TEST_F(Evaluating, AChainWhoseHalosTogetherDoNotFitRunsInStages) {
    const std::vector<std::string> steps(6, "maximum size=9");
    const Volume input = randomVolume({.space = {70, 70, 70}}, DType::UInt16);
    const Graph graph = graphOf(input, steps);
    const Box3 crop = Box3::at({30, 2, 40}, {10, 20, 30});
    // One voxel of the result needs 49^3 of the input, which is 230 KiB.
    Evaluator evaluator(context_, {200 << 10, 200 << 10});
    EXPECT_TRUE(hasSameBits(evaluator.evaluate(graph.result(), Box::in({}, crop)).volume,
                            cropOf(evaluate(input, {"maximum size=49"}).volume, crop)));
}

TEST_F(Evaluating, APreviewOfATerabyteReadsOnlyTheCropAndItsHalo) {
    const auto source = scrambledSource(kTerabyte);
    ASSERT_GT(source->info().bytes(), std::uint64_t{1} << 40);
    const Box3 crop = Box3::at({9'000, 5'000, 10'900}, {6, 20, 30});
    const Evaluation result = preview(source, {"median size=3", "gaussian sigma=1"}, crop);

    // The halo is 1 + 4, and a preview takes 8 to spare.
    const Box3 needed = crop.grown({5, 5, 5}, {5, 5, 5});
    const Box3 allowed = needed.grown({8, 8, 8}, {8, 8, 8});
    EXPECT_TRUE(allowed.contains(source->hullOfReads()));
    EXPECT_LE(source->voxelsRead(), allowed.voxels());
    const Array expected =
        ref::gaussian(ref::windowFilter(scrambledBox(needed), {3, 3, 3}, {}, ref::medianOf), {1, 1, 1});
    EXPECT_TRUE(agrees(Array::of(result.volume),
                       Array::of(cropOf(volumeOf(expected, DType::Float64), crop.relativeTo(needed))),
                       1e-5 * 255));
}

TEST_F(Evaluating, AWrappedCornerOfATerabyteReadsOnlyTheCorners) {
    const auto source = scrambledSource(kTerabyte);
    const Graph graph(registry(), pipelineOf({"maximum size=3 mode=wrap"}), source);
    const Volume corner = evaluator_.evaluate(graph.result(), Box::in({}, Box3::of({2, 2, 2}))).volume;
    EXPECT_EQ(source->voxelsRead(), 4 * 4 * 4);
    EXPECT_TRUE(
        agrees(Array::of(corner), Array::from({2, 2, 2}, [](const Index3& at) {
                   return ref::windowAt(scrambled, kTerabyte, at, {3, 3, 3}, {"wrap"}, ref::maximumOf);
               })));
}

TEST_F(Evaluating, ZoomIsAsPreciseAtTheFarEndOfALongAxis) {
    const auto source = scrambledSource({1, 1, 3'000'000});
    const Volume end = preview(source, {"zoom factor=3"}, Box3::at({0, 0, 8'999'940}, {1, 1, 60})).volume;
    const Array expected =
        ref::zoom(scrambledBox(Box3::at({0, 0, 2'999'970}, {1, 1, 30})), {1, 1, 90}, 1, true);
    EXPECT_TRUE(agrees(Array::of(end), {{1, 1, 60}, {expected.values.begin() + 30, expected.values.end()}},
                       1e-5 * 255));
}

TEST_F(Evaluating, EditingALaterStepReusesTheEarlierOnes) {
    const auto source = scrambledSource({100, 100, 100});
    const Box3 crop = Box3::at({40, 40, 40}, {8, 16, 16});
    EXPECT_EQ(preview(source, {"median", "mean", "gaussian sigma=1"}, crop).report.stepsComputed, 3);
    const std::int64_t read = source->voxelsRead();
    const Evaluation wider = preview(source, {"median", "mean", "gaussian sigma=2"}, crop);
    EXPECT_EQ(wider.report.stepsComputed, 1);
    EXPECT_EQ(preview(source, {"median", "mean size=5", "gaussian sigma=2"}, crop).report.stepsComputed, 2);
    EXPECT_EQ(preview(source, {"median", "mean", "gaussian sigma=1"}, crop).report.stepsComputed, 0);
    EXPECT_EQ(source->voxelsRead(), read);

    const Graph graph(registry(), pipelineOf({"median", "mean", "gaussian sigma=2"}), source);
    EXPECT_TRUE(hasSameBits(wider.volume, cropOf(evaluate(context_, graph.result()).volume, crop)));
}

TEST_F(Evaluating, ASlowThresholdIsFirstEstimatedAndSaysSo) {
    const auto source = scrambledSource(kTerabyte);
    const Box3 crop = Box3::at({500, 500, 500}, {4, 8, 8});
    const Evaluation quick = preview(source, {"threshold"}, crop, Accuracy::QuickFirst);
    EXPECT_TRUE(quick.report.estimated);
    const Box3 nearby = crop.grown({16, 16, 16}, {16, 16, 16});
    EXPECT_TRUE(nearby.contains(source->hullOfReads()));
    EXPECT_TRUE(
        agrees(Array::of(quick.volume), above(scrambledBox(crop), ref::otsu(scrambledBox(nearby), true))));
}

TEST_F(Evaluating, AnEstimateNeverStandsInForTheExactResult) {
    // 20 near the crop, and 200 in the far half: an estimate splits the noise, and the truth does not.
    const auto source =
        std::make_shared<FormulaSource>(Index3{130, 512, 512}, [](Index3 at, std::span<std::byte> row) {
            for (std::byte& voxel : row) {
                voxel = static_cast<std::byte>((at[kZ] < 65 ? 20 : 200) + at[kX]++ % 2);
            }
        });
    const Box3 crop = Box3::of({2, 8, 8});
    const auto brightest = [&](Accuracy accuracy) {
        return Array::of(preview(source, {"threshold", "maximum"}, crop, accuracy).volume).largestMagnitude();
    };
    EXPECT_EQ(brightest(Accuracy::QuickFirst), 1);
    EXPECT_EQ(brightest(Accuracy::Exact), 0);
    EXPECT_EQ(brightest(Accuracy::QuickFirst), 0);
}

TEST_F(Evaluating, StepsBeforeABarrierReadTheSourceOnce) {
    const auto source = scrambledSource({20, 30, 40});
    evaluate(context_, Graph(registry(), pipelineOf({"gaussian", "threshold"}), source).result());
    EXPECT_EQ(source->voxelsRead(), 20 * 30 * 40);
}

class Frames : public ::testing::Test {
protected:
    /// The frames side by side, for a measurement over them all.
    Array joined(const std::vector<Frame>& frames) const {
        return Array::from({std::ssize(frames) * 4, 9, 10}, [&](const Index3& at) {
            return stack_.at(frames[at[kZ] / 4], {at[kZ] % 4, at[kY], at[kX]});
        });
    }

    Volume stack_ =
        volumeOf({2, 3, {4, 9, 10}}, DType::UInt16,
                 [](Frame frame, const Index3& at) { return scrambled(at) * (1 + frame.c) + 90 * frame.t; },
                 {0.5, 0.1, 0.2});
};

TEST_F(Frames, AreFilteredApartWithTheirOwnSettings) {
    const Volume result = evaluate(stack_, {"gaussian sigma=0.2um sigma@2=1,0,0 channels=0,2"}).volume;
    for (const std::int64_t t : {0, 1}) {
        EXPECT_TRUE(
            agrees(Array::of(result, {t, 0}), ref::gaussian(Array::of(stack_, {t, 0}), {0.4, 2, 1}), 0.003));
        EXPECT_TRUE(agrees(Array::of(result, {t, 1}), Array::of(stack_, {t, 1})));
        EXPECT_TRUE(
            agrees(Array::of(result, {t, 2}), ref::gaussian(Array::of(stack_, {t, 2}), {1, 0, 0}), 0.008));
    }
}

TEST_F(Frames, AWindowInMicrometresIsTheNearestOddSize) {
    EXPECT_TRUE(agrees(Array::of(evaluate(stack_, {"maximum size=0.6um"}).volume),
                       ref::windowFilter(Array::of(stack_), {1, 7, 3}, {}, ref::maximumOf)));
}

TEST_F(Frames, AreMeasuredOverTheirScope) {
    const std::map<std::string, std::vector<Frame>> scopes{
        {"scope=frame", {{1, 1}}},
        {"scope=channel", {{0, 1}, {1, 1}}},
        {"scope=all channels=1,2", {{0, 1}, {1, 1}, {0, 2}, {1, 2}}}};
    for (const auto& [settings, frames] : scopes) {
        const double limit = ref::otsu(joined(frames), true);
        const Evaluation result = evaluate(stack_, {"subtract other=0 dtype=same", "threshold " + settings});
        EXPECT_TRUE(agrees(Array::of(result.volume, {1, 1}), above(Array::of(stack_, {1, 1}), limit)))
            << settings;
        const auto measured = std::ranges::find_if(result.report.measured, [](const MeasuredValue& value) {
            return value.over.contains(Box::in({1, 1}, Box3::of({1, 1, 1})));
        });
        ASSERT_NE(measured, result.report.measured.end());
        EXPECT_EQ(measured->value, limit);
    }
    const Table table = evaluate(stack_, {"statistics scope=channel channels=2"}).table.asRows();
    ASSERT_EQ(table.rows.size(), 1U);
    EXPECT_TRUE(table.rows[0][0] == Table::Cell("all") && table.rows[0][1] == Table::Cell(std::int64_t{2}));
    EXPECT_DOUBLE_EQ(std::get<double>(table.rows[0][5]), ref::statistics(joined({{0, 2}, {1, 2}})).values[3]);
}

TEST_F(Frames, OnePlaneFromAFileIsSubtractedFromThemAll) {
    const Volume dark = randomVolume({.space = {1, 9, 10}}, DType::UInt16);
    const Graph graph(registry(), pipelineOf({"subtract other=dark.tif"}),
                      std::make_shared<MemorySource>(stack_),
                      [&](const std::string&) { return std::make_shared<MemorySource>(dark); });
    EXPECT_TRUE(agrees(Array::of(evaluate(nativeContext(), graph.result()).volume, {1, 2}),
                       ref::difference(Array::of(stack_, {1, 2}), Array::of(dark))));
}

}  // namespace
}  // namespace voxkiln::testing
