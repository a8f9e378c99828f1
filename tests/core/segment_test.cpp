// Steps that need the whole stack, in the evaluator and as plain functions.

#include "core/device/memory_pool.h"
#include "tests/core/support/reference_segment.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

class Segmenting : public ::testing::Test {
protected:
    Context& context_ = nativeContext();
    const Volume input_ = randomVolume({.space = {9, 13, 21}}, DType::UInt16, {2, 1, 0.5});
};

TEST_F(Segmenting, RaysShareTheStepsBeforeThem) {
    const Evaluation rays = evaluate(input_, {"threshold value=50000", "label", "star_distances rays=20"});
    EXPECT_EQ(rays.report.stepsComputed, 2 + 20);

    // A channel at a time, as OME-Zarr is written.
    const Graph graph = graphOf(input_, {"threshold value=50000", "label", "star_distances rays=20"});
    Evaluator evaluator(context_, MemoryBudget::forDevice(context_.device()));
    for (std::int64_t c = 0; c < 20; ++c) {
        const Evaluation ray =
            evaluator.evaluate(graph.result(), Box::in({0, c}, Box3::of(input_.info().shape.space)));
        EXPECT_EQ(ray.report.stepsComputed, c == 0 ? 3 : 1);
        EXPECT_TRUE(agrees(reference::Array::of(ray.volume), reference::Array::of(rays.volume, {0, c})));
    }
}

TEST_F(Segmenting, RaysOfRaysStopAtTheLimitOfChannels) {
    const std::string rays = "star_distances rays=256 dtype=uint16";
    EXPECT_EQ(graphOf(input_, {rays, rays}).result().info.shape.c, 65536);
    EXPECT_TRUE(failsWith<StepError>("16777216 channels, and the limit is 65536", [&] {
        graphOf(input_, {rays, rays, rays});
    }));
}

TEST_F(Segmenting, RowsThatDoNotFitAreLabelledInParts) {
    const Volume stack = randomVolume({.space = {3, 3, 900}}, DType::UInt16);
    const Graph graph = graphOf(stack, {"threshold value=48000", "label connectivity=3"});
    const Evaluation labels =
        Evaluator(context_, {4000, 0}).evaluate(graph.result(), Box::of(stack.info().shape));
    EXPECT_TRUE(agrees(reference::Array::of(labels.volume),
                       reference::components(reference::above(reference::Array::of(stack), 48000), 3)));
}

TEST_F(Segmenting, AFailedAllocationLeadsToSmallerPieces) {
    const Volume stack = randomVolume({.space = {20, 30, 40}}, DType::UInt16);
    const Graph graph = graphOf(stack, {"threshold value=45000", "label", "measure intensity=source"});
    const ColumnTable expected = evaluate(context_, graph.result()).table;
    const DeviceBuffer heldElsewhere = context_.memory().allocateBytes(2'000'000);
    Evaluator evaluator(context_, {context_.memory().bytesInUse() + 80'000, 1'000'000});
    EXPECT_TRUE(evaluator.evaluate(graph.result(), Box::of(stack.info().shape)).table == expected);
}

TEST_F(Segmenting, RowsAreNotRepeatedAfterAFailedAllocation) {
    const Volume stack = randomVolume({.space = {40, 60, 70}}, DType::UInt16);
    const Graph graph = graphOf(stack, {"spots sigma=0.5 threshold=1"});
    const ColumnTable expected = evaluate(context_, graph.result()).table;
    ColumnTable found;
    DeviceBuffer heldElsewhere;
    Evaluator evaluator(context_, {context_.memory().bytesInUse() + 1'500'000, 1'000'000});
    evaluator.tabulate(graph.result(), Box::of(stack.info().shape), [&](const Table& block) {
        found.append(block);
        heldElsewhere = heldElsewhere ? heldElsewhere : context_.memory().allocateBytes(900'000);
    });
    EXPECT_GT(expected.rowCount(), 2000U);
    EXPECT_TRUE(found == expected);
}

TEST_F(Segmenting, ASweepReportsProgressAndCanBeCancelled) {
    const Graph graph =
        graphOf(input_, {"threshold value=3000", "distance", "threshold value=1", "label", "measure"});
    Evaluator evaluator(context_, {8000, 0});
    std::vector<double> fractions;
    evaluator.evaluate(
        graph.result(), Box::of(input_.info().shape),
        {.onProgress = [&](const Progress& progress) { fractions.push_back(progress.fraction); }});
    ASSERT_GT(fractions.size(), 20U);
    EXPECT_LT(fractions.front(), 0.1);
    EXPECT_LT(fractions[fractions.size() - 3], 1);

    std::stop_source stop;
    std::size_t reports = 0;
    const auto stopLate = [&](const Progress&) {
        if (++reports == fractions.size() / 2) {
            stop.request_stop();
        }
    };
    EXPECT_THROW(
        evaluator.evaluate(graph.result(), Box::of(input_.info().shape), {stop.get_token(), stopLate}),
        Cancelled);
    EXPECT_LT(reports, fractions.size() / 2 + 2);
}

TEST_F(Segmenting, AQuickPreviewIsEstimatedFromTheCropAndNotKept) {
    // Two bars that join far from the crop.
    const std::int64_t width = context_.device().kind == DeviceKind::Cpu ? 1500 : 4200;
    const Volume stack = volumeOf({.space = {1, width, width}}, DType::UInt8, [](Frame, const Index3& at) {
        return at[kX] == 2 || at[kX] == 6 || at[kY] == 1000 ? 1 : 0;
    });
    const Graph graph = graphOf(stack, {"label", "filter_objects min_size=2"});
    const Box crop = Box::in({}, Box3::of({1, 10, 10}));
    Evaluator evaluator(context_, MemoryBudget::forDevice(context_.device()));
    const Evaluation quick = evaluator.preview(graph.result(), crop, Accuracy::QuickFirst);
    EXPECT_TRUE(quick.report.estimated);
    EXPECT_EQ(quick.volume.at({}, {0, 3, 6}), 2);
    for (const Accuracy accuracy : {Accuracy::Exact, Accuracy::QuickFirst}) {
        const Evaluation exact = evaluator.preview(graph.result(), crop, accuracy);
        EXPECT_FALSE(exact.report.estimated);
        EXPECT_EQ(exact.volume.at({}, {0, 3, 6}), 1);
    }
}

}  // namespace
}  // namespace voxkiln::testing
