// Jobs that are too large, are cancelled or fail, and the next job after them.

#include <algorithm>
#include <locale>
#include <set>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/volume/memory_source.h"
#include "tests/core/support/formula_source.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

using reference::Array;

/// Keeps only where the voxels are not 0.
class MarkSink final : public Sink {
public:
    void write(Frame /*frame*/, const Box3& box, std::span<const std::byte> voxels) override {
        const std::lock_guard lock(mutex_);
        written += box.voxels();
        const Index3 size = box.size();
        for (std::int64_t i = 0; i < std::ssize(voxels); ++i) {
            if (voxels[i] != std::byte{0}) {
                marks.insert({box[kZ].begin + i / size[kX] / size[kY],
                              box[kY].begin + i / size[kX] % size[kY], box[kX].begin + i % size[kX]});
            }
        }
    }

    std::set<Index3> marks;
    std::int64_t written = 0;

private:
    std::mutex mutex_;
};

class Trouble : public ::testing::Test {
protected:
    void expectASmallJobWorks(Evaluator& evaluator) {
        const Volume input = randomVolume({.space = {3, 4, 5}}, DType::UInt8);
        const Graph graph = graphOf(input, {"maximum"});
        EXPECT_EQ(context_.memory().bytesInUse(), 0U);
        EXPECT_TRUE(agrees(Array::of(evaluator.evaluate(graph.result(), Box::of(input.info().shape)).volume),
                           reference::windowFilter(Array::of(input), {3, 3, 3}, {}, reference::maximumOf)));
    }

    Context& context_ = nativeContext();
    Evaluator evaluator_{context_, MemoryBudget::forDevice(context_.device())};
    MarkSink sink_;
};

/// Of 9, with 200 at the marks.
std::shared_ptr<FormulaSource> markedSource(const Index3& size, const std::set<Index3>& marks) {
    return std::make_shared<FormulaSource>(size, [marks](const Index3& first, std::span<std::byte> row) {
        std::ranges::fill(row, std::byte{9});
        for (const Index3& mark : marks) {
            if (Box3::at(first, {1, 1, std::ssize(row)}).contains(Box3::at(mark, {1, 1, 1}))) {
                row[mark[kX] - first[kX]] = std::byte{200};
            }
        }
    });
}

constexpr Index3 kBeyond32Bits{1627, 1626, 1625};
constexpr Index3 kFarCorner{1626, 1625, 1624};
static_assert(kBeyond32Bits[kZ] * kBeyond32Bits[kY] * kBeyond32Bits[kX] > std::int64_t{1} << 32);

TEST_F(Trouble, MarksSurviveBeyondTwoToThe31Voxels) {
    constexpr Index3 kSize{1300, 1300, 1300};
    const std::set<Index3> marks{{0, 3, 5}, {1299, 1298, 1297}};
    const Graph graph(registry(), pipelineOf({"threshold value=100"}), markedSource(kSize, marks));
    evaluator_.run(graph.result(), Box::of(graph.result().info.shape), sink_);
    EXPECT_EQ(sink_.marks, marks);
    EXPECT_EQ(sink_.written, product(kSize));
}

TEST_F(Trouble, AMarkInTheFarCornerOfTwoToThe32VoxelsIsFoundByCrops) {
    const auto source = markedSource(kBeyond32Bits, {kFarCorner});
    const auto marksIn = [&](std::vector<std::string> steps, const Box3& crop) {
        steps.emplace_back("threshold value=100");
        const Graph graph(registry(), pipelineOf(steps), source);
        MarkSink sink;
        evaluator_.run(graph.result(), Box::in({}, crop), sink);
        return sink.marks;
    };
    using Marks = std::set<Index3>;
    EXPECT_EQ(marksIn({"maximum size=1,1,3"}, Box3::at({1623, 1622, 1621}, {4, 4, 4})),
              (Marks{{3, 3, 2}, {3, 3, 3}}));
    EXPECT_EQ(marksIn({"maximum size=3 mode=wrap"}, Box3::of({4, 4, 4})), (Marks{{0, 0, 0}}));
    EXPECT_EQ(marksIn({"flip axes=zyx"}, Box3::of({4, 4, 4})), (Marks{{0, 0, 0}}));
    EXPECT_EQ(marksIn({"project"}, Box3::at({0, 1622, 1621}, {1, 4, 4})), (Marks{{0, 3, 3}}));
}

// Minutes on a CPU, and 4 GiB in the temporary folder.
TEST_F(Trouble, DISABLED_AMarkInTheFarCornerOfTwoToThe32VoxelsSurvivesAFullPass) {
    const std::set<Index3> marks{{0, 3, 5}, kFarCorner};
    const Graph graph(registry(), pipelineOf({"convert dtype=uint8", "threshold method=otsu", "statistics"}),
                      markedSource(kBeyond32Bits, marks));
    const Box whole = Box::of(graph.source().info.shape);
    Evaluator evaluator(context_, {256 << 20, 256 << 20});
    evaluator.run(graph.step(1), whole, sink_);
    EXPECT_EQ(sink_.marks, marks);
    EXPECT_EQ(sink_.written, product(kBeyond32Bits));
    const ColumnTable table = evaluator.evaluate(graph.result(), whole).table;
    EXPECT_EQ(table.numberAt(0, 2), static_cast<double>(product(kBeyond32Bits)));
    EXPECT_EQ(table.numberAt(0, 7), 2);
}

TEST_F(Trouble, AStackLargerThanTheLargestBufferIsTiled) {
    DeviceInfo cramped = chosenDevice();
    cramped.largestAllocation = 100'000;
    Context context(cramped);
    const Graph graph = graphOf(randomVolume({.space = {30, 50, 60}}, DType::UInt16), {"gaussian"});
    const Evaluation tiled = evaluate(context, graph.result());
    EXPECT_GT(tiled.report.tiles, 3);
    EXPECT_TRUE(hasSameBits(tiled.volume, evaluate(context_, graph.result()).volume));
}

TEST_F(Trouble, AWindowThatCannotFitIsRefusedWithTheMemoryNeeded) {
    const auto source = scrambledSource({500, 500, 500});
    const Graph graph(registry(), pipelineOf({"gaussian sigma=20"}), source);
    Evaluator evaluator(context_, {1 << 20, 1 << 20});
    EXPECT_TRUE(failsWith<OutOfMemory>("MiB of device memory, and 1 MiB are available", [&] {
        evaluator.run(graph.result(), Box::of(source->info().shape), sink_);
    }));
    EXPECT_EQ(source->voxelsRead(), 0);
    expectASmallJobWorks(evaluator);
}

TEST_F(Trouble, TilesAreHalvedWhenMemoryIsTakenByOthers) {
    const Graph graph = graphOf(randomVolume({.space = {30, 50, 60}}, DType::UInt16), {"gaussian"});
    const Box whole = Box::of(graph.result().info.shape);
    Evaluator evaluator(context_, {4 << 20, 4 << 20});
    const Evaluation alone = evaluator.evaluate(graph.result(), whole);
    ASSERT_EQ(alone.report.tiles, 1);
    const DeviceBuffer taken = context_.memory().allocateBytes((4 << 20) - 500'000);
    const Evaluation squeezed = evaluator.evaluate(graph.result(), whole);
    EXPECT_GT(squeezed.report.tiles, 1);
    EXPECT_TRUE(hasSameBits(squeezed.volume, alone.volume));
}

TEST_F(Trouble, ALongKernelIsSplitIntoLaunches) {
    // A device that claims to be slow gets shorter launches, so a small job stands for a large one.
    DeviceInfo slow = chosenDevice();
    slow.computeUnits = 1;
    slow.clockMHz = 1;
    Context context(slow);
    // A GPU's kernel has less to do for each voxel.
    const Index3 size{context.prefersVectors() ? 20 : 100, 140, 140};
    const Graph graph = graphOf(randomVolume({.space = size}, DType::UInt16), {"median size=5,13,13"});
    const Volume split = evaluate(context, graph.result()).volume;
    EXPECT_GT(context.kernels().counts().launches, 10);
    EXPECT_TRUE(hasSameBits(split, evaluate(context_, graph.result()).volume));
}

TEST_F(Trouble, CancelStopsALargeMedianBetweenLaunches) {
    std::stop_source stop;
    // The second tile is read while the first is computed.
    const auto source =
        std::make_shared<FormulaSource>(Index3{134, 1536, 1536}, [&](const Index3& at, auto row) {
            std::ranges::fill(row, static_cast<std::byte>(at[kY]));
            if (at[kZ] > 20) {
                stop.request_stop();
            }
        });
    const Graph cancelled(registry(), pipelineOf({"median size=5,13,13"}), source);
    EXPECT_THROW(evaluator_.run(cancelled.result(), Box::of(source->info().shape), sink_, {stop.get_token()}),
                 Cancelled);
    EXPECT_LT(sink_.written, product(source->info().shape.space) / 4);
    expectASmallJobWorks(evaluator_);
}

TEST_F(Trouble, AFailedReadReachesTheCaller) {
    const auto source = std::make_shared<FormulaSource>(Index3{40, 40, 40}, [](const Index3& at, auto row) {
        if (at[kZ] == 30) {
            throw FileError("plane 30 is damaged");
        }
        std::ranges::fill(row, std::byte{0});
    });
    const Graph graph(registry(), pipelineOf({"maximum"}), source);
    Evaluator evaluator(context_, {60'000, 0});
    EXPECT_TRUE(failsWith<FileError>(
        "plane 30", [&] { evaluator.run(graph.result(), Box::of(source->info().shape), sink_); }));
    expectASmallJobWorks(evaluator);
}

TEST_F(Trouble, ProgressRisesToOneThroughABarrier) {
    const Graph graph = graphOf(randomVolume({2, 1, {20, 30, 40}}, DType::UInt8), {"maximum", "threshold"});
    std::vector<double> fractions;
    Evaluator(context_, {40'000, 40'000})
        .run(graph.result(), Box::of(graph.result().info.shape), sink_,
             {.onProgress = [&](const Progress& progress) { fractions.push_back(progress.fraction); }});
    ASSERT_GT(fractions.size(), 10U);
    EXPECT_TRUE(std::ranges::is_sorted(fractions));
    EXPECT_LT(fractions.front(), 0.1);
    EXPECT_EQ(fractions.back(), 1);
}

TEST_F(Trouble, ADecimalCommaChangesNothing) {
    struct Comma : std::numpunct<char> {
        char do_decimal_point() const override { return ','; }
        char do_thousands_sep() const override { return '.'; }
        std::string do_grouping() const override { return "\3"; }
    };
    const Volume input = randomVolume({.space = {5, 6, 7}}, DType::UInt16);
    const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Comma));
    Context fresh(chosenDevice());
    const Volume result = evaluate(fresh, graphOf(input, {"gaussian sigma=1.5"}).result()).volume;
    std::locale::global(before);
    EXPECT_TRUE(
        agrees(Array::of(result), reference::gaussian(Array::of(input), {1.5, 1.5, 1.5}), 1e-5 * 65535));
}

}  // namespace
}  // namespace voxkiln::testing
