// Two devices that take tiles from one queue. Where the machine has no twin of the chosen device, as it has
// with POCL_DEVICES="pthread pthread", two contexts on that one stand in.

#include <algorithm>
#include <numeric>
#include <thread>

#include "core/device/memory_pool.h"
#include "core/formats/open.h"
#include "core/jobs/export.h"
#include "core/volume/memory_source.h"
#include "tests/core/support/formula_source.h"
#include "tests/core/support/workshop.h"
#include "tests/engine/driver_fault.h"
#include "tests/engine/scratch_folder.h"

namespace voxkiln::testing {
namespace {

class SeveralDevices : public ::testing::Test {
protected:
    static constexpr MemoryBudget kTight{60'000, 1 << 20};

    static void SetUpTestSuite() {
        DeviceInfo twin = chosenDevice();
        for (const DeviceInfo& device : discoverDevices().devices) {
            if (device.name == twin.name && device.number != chosenDevice().number) {
                twin = device;
            }
        }
        second = std::make_unique<Context>(twin, ContextOptions{std::filesystem::path()});
    }
    static void TearDownTestSuite() { second.reset(); }

    void TearDown() override {
        EXPECT_EQ(first_.memory().bytesInUse(), 0U);
        EXPECT_EQ(second->memory().bytesInUse(), 0U);
    }

    Evaluator both(const MemoryBudget& budget = kTight, std::optional<MemoryBudget> other = {}) {
        return Evaluator({{first_, budget}, {*second, other.value_or(budget)}});
    }

    /// Checks that both devices work, and that their result is that of one.
    Evaluation expectShared(const Node& node, const MemoryBudget& budget = kTight) {
        Evaluator evaluator = both(budget);
        Evaluation shared = evaluator.evaluate(node, Box::of(node.info.shape));
        const std::vector<std::int64_t> tiles = evaluator.tilesByDevice();
        EXPECT_GT(std::ranges::min(tiles), 0);
        EXPECT_EQ(tiles[0] + tiles[1], shared.report.tiles);
        const Evaluation alone = evaluate(first_, node);
        EXPECT_TRUE(hasSameBits(shared.volume, alone.volume));
        EXPECT_TRUE(shared.table == alone.table);
        EXPECT_EQ(shared.report.notices, alone.report.notices);
        return shared;
    }

    static inline std::unique_ptr<Context> second;
    Context& first_ = nativeContext();
    Volume input_ = randomVolume({2, 2, {12, 40, 50}}, DType::UInt16);
    Graph dilated_ = graphOf(input_, {"maximum size=3"});
    Box whole_ = Box::of(input_.info().shape);
    ScratchFolder folder_;
};

TEST_F(SeveralDevices, GiveTheBitsOfOne) {
    const Volume result = expectShared(dilated_.result()).volume;
    EXPECT_TRUE(agrees(
        reference::Array::of(result, {1, 1}),
        reference::windowFilter(reference::Array::of(input_, {1, 1}), {3, 3, 3}, {}, reference::maximumOf)));
    expectShared(
        graphOf(input_, {"median size=3 mode=wrap", "gaussian sigma=1", "zoom factor=1.5"}).result());
}

TEST_F(SeveralDevices, ShareTheStepsAroundASweepAndBeforeATable) {
    expectShared(graphOf(input_, {"threshold value=30000", "label", "threshold value=2"}).result());
    expectShared(graphOf(input_, {"threshold value=30000", "label", "measure intensity=source"}).result());
}

TEST_F(SeveralDevices, ShareFramesThatAreOneTileEach) {
    EXPECT_EQ(expectShared(dilated_.result(), {64 << 20, 64 << 20}).report.tiles, 4);
}

TEST_F(SeveralDevices, CutALargeFrameThatOneWouldTakeWhole) {
    const Graph graph = graphOf(randomVolume({.space = {40, 100, 100}}, DType::UInt16), {"maximum size=3"});
    EXPECT_EQ(evaluate(first_, graph.result()).report.tiles, 1);
    expectShared(graph.result(), {64 << 20, 64 << 20});
}

TEST_F(SeveralDevices, MeasureABarrierOnce) {
    const auto source = scrambledSource({20, 60, 70});
    const Graph graph(registry(), pipelineOf({"subtract other=1 dtype=uint16", "threshold method=otsu"}),
                      source);
    Evaluator evaluator = both();
    const Evaluation result = evaluator.evaluate(graph.result(), Box::of(source->info().shape));
    EXPECT_EQ(source->voxelsRead(), 20 * 60 * 70);
    EXPECT_GT(std::ranges::min(evaluator.tilesByDevice()), 1);
    const auto lowered =
        reference::Array::from({20, 60, 70}, [](const Index3& at) { return std::max(scrambled(at) - 1, 0); });
    const double limit = reference::otsu(lowered, true);
    ASSERT_EQ(result.report.measured.size(), 1U);
    EXPECT_EQ(result.report.measured[0].value, limit);
    EXPECT_TRUE(agrees(reference::Array::of(result.volume), reference::above(lowered, limit)));
}

TEST_F(SeveralDevices, ReportWhatOnlyTheSecondHasClipped) {
    // Each frame is one tile, and the second device gets the second.
    const Volume input = volumeOf({2, 1, {2, 3, 4}}, DType::UInt16,
                                  [](Frame frame, const Index3&) { return frame.t == 1 ? 300 : 5; });
    EXPECT_EQ(expectShared(graphOf(input, {"convert dtype=uint8"}).result()).report.notices.size(), 1U);
}

TEST_F(SeveralDevices, TellProgressOnTheCallersThread) {
    std::vector<double> fractions;
    both().evaluate(dilated_.result(), whole_,
                    {.onProgress = [&, caller = std::this_thread::get_id()](const Progress& progress) {
                        EXPECT_EQ(std::this_thread::get_id(), caller);
                        fractions.push_back(progress.fraction);
                    }});
    ASSERT_GT(fractions.size(), 1U);
    EXPECT_TRUE(std::ranges::is_sorted(fractions));
    EXPECT_NEAR(fractions[fractions.size() - 2], 1, 1e-9) << "the tiles of both add up to the whole";
}

TEST_F(SeveralDevices, KeepToTheSmallerBudgetOrLeaveThatDeviceOut) {
    const Volume expected = evaluate(first_, dilated_.result()).volume;
    {
        Evaluator unequal = both({64 << 20, 64 << 20}, kTight);
        EXPECT_TRUE(hasSameBits(unequal.evaluate(dilated_.result(), whole_).volume, expected));
        EXPECT_GT(unequal.tilesByDevice()[1], 0);
        EXPECT_LE(second->memory().peakBytes(), kTight.device);
    }
    Evaluator lopsided = both(kTight, MemoryBudget{100, 100});
    const Evaluation result = lopsided.evaluate(dilated_.result(), whole_);
    EXPECT_TRUE(hasSameBits(result.volume, expected));
    EXPECT_EQ(lopsided.tilesByDevice()[1], 0);
    ASSERT_EQ(result.report.notices.size(), 1U);
    EXPECT_NE(result.report.notices[0].find("too little memory"), std::string::npos);
}

TEST_F(SeveralDevices, SayIfTheyDiffer) {
    DeviceInfo other = chosenDevice();
    other.driverVersion += " beta";
    Context context(other, {std::filesystem::path()});
    const Evaluation result =
        Evaluator({{first_, kTight}, {context, kTight}}).evaluate(dilated_.result(), whole_);
    ASSERT_EQ(result.report.notices.size(), 1U);
    EXPECT_TRUE(result.report.notices[0].starts_with("The devices differ"));
}

TEST_F(SeveralDevices, EachRecoversFromItsOwnFailedAllocation) {
    const Graph graph = graphOf(input_, {"threshold value=30000", "label"});
    for (const Node* node : {&dilated_.result(), &graph.result()}) {
        const Volume expected = evaluate(first_, *node).volume;
        for (Context* context : {&first_, second.get()}) {
            for (std::int64_t spared = 0; spared < 4; ++spared) {
                const DriverFault fault(*context, DriverFault::Kind::OneAllocation, spared);
                EXPECT_TRUE(hasSameBits(both({1 << 20, 1 << 20}).evaluate(*node, whole_).volume, expected));
                EXPECT_TRUE(DriverFault::hasStruck());
            }
        }
    }
}

TEST_F(SeveralDevices, OneThatFailsEndsTheJobByName) {
    const ExportRequest request{.path = folder_.path() / "out.ome.tif"};
    Evaluator evaluator = both();
    for (Context* context : {&first_, second.get()}) {
        const std::string where = "on device " + std::to_string(context->device().number) + " (";
        const auto exporting = [&] { exportResult(&evaluator, dilated_.result(), request); };
        {
            // It is sure of one tile, which takes more calls than these.
            const DriverFault fault(*context, DriverFault::Kind::LostDevice, 4);
            EXPECT_TRUE(failsWith<DeviceError>(where, exporting));
        }
        const DriverFault fault(*context, DriverFault::Kind::AllAllocations, 2);
        EXPECT_TRUE(failsWith<OutOfMemory>(where, exporting));
        EXPECT_EQ(folder_.fileCount(), 0);
    }
    exportResult(&evaluator, dilated_.result(), request);
    EXPECT_TRUE(hasSameBits(openSource(request.path)->readAll(), evaluate(first_, dilated_.result()).volume));
}

TEST_F(SeveralDevices, FeedEverySink) {
    const Volume stack = randomVolume({.space = {24, 40, 50}}, DType::UInt16);
    const Graph graph = graphOf(stack, {"maximum size=3"});
    const Volume expected = evaluate(first_, graph.result()).volume;
    std::vector<std::string> names{"a.tif", "a.ome.tif", "a.ome.zarr", "small.ome.tif", "small.ome.zarr"};
#ifdef VOXKILN_ITK
    names.insert(names.end(), {"a.nrrd", "a.mha", "a.nii", "a.mrc"});
#endif
    for (const std::string& name : names) {
        Evaluator evaluator = both();
        const ExportRequest request{.path = folder_.path() / name, .compress = name.starts_with("small")};
        exportResult(&evaluator, graph.result(), request);
        EXPECT_GT(std::ranges::min(evaluator.tilesByDevice()), 0) << name;
        EXPECT_TRUE(hasSameBits(openSource(request.path)->readAll(), expected)) << name;
    }
}

TEST_F(SeveralDevices, AreCancelledAndResume) {
    Evaluator evaluator = both();
    const auto cancelHalfway = [&](const ExportRequest& request) {
        std::stop_source stop;
        const JobControl control{stop.get_token(), [&](const Progress& progress) {
                                     if (progress.fraction > 0.5) {
                                         stop.request_stop();
                                     }
                                 }};
        EXPECT_THROW(exportResult(&evaluator, dilated_.result(), request, control), Cancelled);
        EXPECT_FALSE(std::filesystem::exists(request.path));
    };
    cancelHalfway({.path = folder_.path() / "out.tif"});
    EXPECT_EQ(folder_.fileCount(), 0);

    const ExportRequest request{.path = folder_.path() / "out.ome.zarr"};
    cancelHalfway(request);
    const Report report = exportResult(&evaluator, dilated_.result(), request);
    EXPECT_TRUE(std::ranges::any_of(
        report.notices, [](const std::string& notice) { return notice.ends_with("were kept."); }));
    EXPECT_TRUE(hasSameBits(openSource(request.path)->readAll(), evaluate(first_, dilated_.result()).volume));
}

TEST_F(SeveralDevices, AFailedReadOnEitherStopsBoth) {
    for (const std::int64_t damaged : {0, 39}) {
        const auto source =
            std::make_shared<FormulaSource>(Index3{40, 60, 60}, [=](const Index3& at, auto row) {
                if (at[kZ] == damaged) {
                    throw FileError("a plane is damaged");
                }
                std::ranges::fill(row, std::byte{0});
            });
        const Graph graph(registry(), pipelineOf({"threshold value=1"}), source);
        EXPECT_TRUE(failsWith<FileError>(
            "damaged", [&] { both().evaluate(graph.result(), Box::of(source->info().shape)); }));
    }
}

TEST(Budgets, DevicesThatShareHostMemoryShareOne) {
    constexpr std::uint64_t kLimit = 64 << 20;
    const DeviceInfo card{.memoryBytes = std::uint64_t{8} << 30};
    const DeviceInfo cpu{.memoryBytes = std::uint64_t{8} << 30, .sharesHostMemory = true};
    const std::vector<MemoryBudget> budgets = MemoryBudget::forDevices(std::vector{cpu, card, cpu}, kLimit);
    EXPECT_EQ(budgets[0].device + budgets[2].device + budgets[0].host, kLimit);
    EXPECT_EQ(budgets[0].device, budgets[2].device);
    EXPECT_EQ(budgets[1].device, kLimit);
    EXPECT_EQ(budgets[0].host, kLimit / 4);
}

}  // namespace
}  // namespace voxkiln::testing
