// Slabs, and the threads that move several of them at once.

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>

#include "core/base/worker_pool.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/pipeline/tiling.h"
#include "core/volume/memory_source.h"
#include "tests/core/support/formula_source.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

/// Lets a test fail where it would otherwise hang.
class Gate {
public:
    void open() {
        std::call_once(once_, [this] { opened_.set_value(); });
    }
    bool waitUntilOpen() const {
        return future_.wait_for(std::chrono::minutes(2)) == std::future_status::ready;
    }

private:
    std::once_flag once_;
    std::promise<void> opened_;
    std::shared_future<void> future_ = opened_.get_future();
};

TEST(Workers, RunEachItemOfLoopsFromSeveralThreadsOnceAndOneALane) {
    WorkerPool pool(4);
    const auto loop = [&] {
        for (std::size_t count = 0; count < 100; ++count) {
            std::vector<int> runs(count);
            std::vector<std::atomic<int>> onLane(pool.lanes());
            pool.forEach(count, [&](std::size_t item, std::size_t lane) {
                EXPECT_EQ(++onLane.at(lane), 1);
                ++runs[item];
                std::this_thread::yield();
                --onLane[lane];
            });
            EXPECT_EQ(runs, std::vector(count, 1));
        }
    };
    const std::array callers{std::jthread(loop), std::jthread(loop), std::jthread(loop)};
}

TEST(Workers, ALoopThatHoldsAllThreadsAndThenFailsLeavesAnotherAlone) {
    WorkerPool pool(3);
    Gate allAreHeld;
    Gate otherHasEnded;
    std::atomic<int> begun = 0;
    auto failing = std::async(std::launch::async, [&] {
        pool.forEach(10, [&](std::size_t, std::size_t) {
            if (++begun == 3) {
                allAreHeld.open();
            }
            EXPECT_TRUE(otherHasEnded.waitUntilOpen());
            throw FileError("the disk is full");
        });
    });
    EXPECT_TRUE(allAreHeld.waitUntilOpen());
    std::atomic<std::size_t> sum = 0;
    pool.forEach(5, [&](std::size_t item, std::size_t) { sum += item; });
    otherHasEnded.open();
    EXPECT_TRUE(failsWith<FileError>("the disk is full", [&] { failing.get(); }));
    EXPECT_EQ(sum, 10U);
    EXPECT_EQ(begun, 3);
}

TEST(Slabs, AnOddShapeIsCutIntoNoMoreThanARoundOne) {
    DeviceInfo gpu = chosenDevice();
    gpu.kind = DeviceKind::Gpu;
    gpu.largestAllocation = 4ULL << 30;
    const auto slabsOf = [&](const Index3& size) {
        const Graph graph(registry(), pipelineOf({"maximum"}), scrambledSource(size));
        const Box3 box = Box3::of(size);
        return chooseTiling({&graph.result()}, box, {}, gpu, {16ULL << 30}).tilesOf(box).size();
    };
    EXPECT_GT(slabsOf({512, 1024, 1024}), 1U);
    EXPECT_EQ(slabsOf({511, 1001, 999}), slabsOf({512, 1024, 1024}));
}

class Streaming : public ::testing::TestWithParam<DeviceKind> {
protected:
    /// Holds back the stack's first voxel until another box has come. Tiles this small come whole.
    class LateSink final : public Sink {
    public:
        LateSink(const Volume& volume, bool fails) : sink_(volume), fails_(fails) {}

        void write(Frame frame, const Box3& box, std::span<const std::byte> voxels) override {
            if (box.begin() == Index3{}) {
                EXPECT_TRUE(another_.waitUntilOpen());
                if (fails_) {
                    throw FileError("the disk is full");
                }
            }
            sink_.write(frame, box, voxels);
            another_.open();
        }

    private:
        MemorySink sink_;
        bool fails_;
        Gate another_;
    };

    Context& context_ = contextFor(GetParam());
    Volume input_ = randomVolume({.space = {40, 30, 50}}, DType::UInt8);
    Graph graph_ = graphOf(input_, {"maximum"});
    Volume result_{graph_.result().info};
    Evaluator evaluator_{context_, {64 << 10, 1 << 20}};
};

TEST_P(Streaming, ATileIsWrittenWhileTheOneBeforeIsHeldUp) {
    LateSink sink(result_, false);
    EXPECT_GT(evaluator_.run(graph_.result(), Box::of(input_.info().shape), sink).tiles, 2);
    EXPECT_TRUE(
        agrees(reference::Array::of(result_),
               reference::windowFilter(reference::Array::of(input_), {3, 3, 3}, {}, reference::maximumOf)));
}

TEST_P(Streaming, ATileThatFailsAfterTheNextWasWrittenFailsTheJob) {
    LateSink sink(result_, true);
    EXPECT_TRUE(failsWith<FileError>(
        "the disk is full", [&] { evaluator_.run(graph_.result(), Box::of(input_.info().shape), sink); }));
    EXPECT_EQ(context_.memory().bytesInUse(), 0U);
}

TEST_P(Streaming, TransfersAtOnceKeepTheirOwnVoxels) {
    const auto roundTrips = [&](std::int64_t planes) {
        const Volume sent = scrambledSource({planes, 1001, 999 + planes})->readAll();
        const DeviceArray array = context_.memory().allocate(DType::UInt8, sent.info().shape.space);
        for (int trip = 0; trip < 3; ++trip) {
            Volume received(sent.info());
            context_.transfers().upload(array, sent.bytes());
            context_.transfers().download(array, received.bytes());
            EXPECT_TRUE(hasSameBits(received, sent));
        }
    };
    const std::array callers{std::jthread(roundTrips, 9), std::jthread(roundTrips, 13),
                             std::jthread(roundTrips, 21)};
}

INSTANTIATE_TEST_SUITE_P(Transfers, Streaming, ::testing::Values(DeviceKind::Cpu, DeviceKind::Gpu),
                         [](const auto& test) {
                             return test.param == DeviceKind::Cpu ? "Mapped" : "Pinned";
                         });

}  // namespace
}  // namespace voxkiln::testing
