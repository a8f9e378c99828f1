#include <atomic>
#include <utility>

#include "core/base/worker_pool.h"
#include "core/formats/open.h"
#include "core/jobs/export.h"
#include "core/jobs/job_manifest.h"
#include "core/store/chunk_assembler.h"
#include "core/volume/memory_source.h"
#include "core/volume/raw_layout.h"
#include "tests/io/support.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// Counts the voxels that are read, and fails from the time point `failsFrom` on.
class WatchedSource final : public Source {
public:
    explicit WatchedSource(const Volume& volume) : inner_(volume) {}

    const VolumeInfo& info() const override { return inner_.info(); }
    std::string identity() const override { return "watched"; }

    std::int64_t failsFrom = kLongestAxis;
    mutable std::atomic<std::int64_t> voxelsRead = 0;

private:
    void readFrame(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        if (frame.t >= failsFrom) {
            throw FileError("unreadable");
        }
        voxelsRead += box.voxels();
        inner_.read(Box::in(frame, box), out);
    }

    MemorySource inner_;
};

class ZarrExport : public FolderTest {
protected:
    Report run(const JobControl& control = {}) const {
        return exportResult(nullptr, {.info = source->info(), .source = source}, request, control);
    }

    /// Of the finest level, before the store is complete.
    fs::path unfinishedChunk(const std::string& name) const {
        for (const fs::directory_entry& job : fs::directory_iterator(workFolderOf(request.path))) {
            if (job.is_directory()) {
                return job.path() / "result" / "0" / name;
            }
        }
        return {};
    }

    Volume volume = randomVolume(VolumeInfo::of({5, 2, {18, 3, 300}}, DType::UInt16));
    std::int64_t frameVoxels = product(volume.info().shape.space);
    std::shared_ptr<WatchedSource> source = std::make_shared<WatchedSource>(volume);
    ExportRequest request{.path = folder() / "out.ome.zarr", .overwrite = true};
};

TEST_F(ZarrExport, AFailedJobKeepsTheEarlierStoreAndResumes) {
    request.box = Box::in({}, Box3::of({1, 2, 3}));
    run();
    const Volume earlier = source->read(*request.box);
    request.box.reset();
    source->failsFrom = 3;
    EXPECT_THROW(run(), FileError);
    EXPECT_TRUE(sameVoxels(openSource(request.path)->readAll(), earlier));

    fs::remove(unfinishedChunk("0/1/1/0/1"));
    fs::resize_file(unfinishedChunk("2/0/0/0/0"), 100);
    source->failsFrom = kLongestAxis;
    source->voxelsRead = 0;
    run();
    EXPECT_EQ(source->voxelsRead, 4 * frameVoxels + product({2, 3, 44}) + product({16, 3, 256}));
    EXPECT_TRUE(sameVoxels(openSource(request.path)->readAll(), volume));
    EXPECT_EQ(fileCount(), 1);
}

TEST_F(ZarrExport, CancellingAtTheVeryEndLosesNoWork) {
    std::stop_source stop;
    const auto stopAtEnd = [&](const Progress& progress) { progress.fraction == 1 && stop.request_stop(); };
    EXPECT_THROW(run({stop.get_token(), stopAtEnd}), Cancelled);
    EXPECT_THROW(openSource(request.path), FileError);
    source->voxelsRead = 0;
    run();
    EXPECT_EQ(source->voxelsRead, 0);
    EXPECT_TRUE(sameVoxels(openSource(request.path)->readAll(), volume));
}

TEST_F(ZarrExport, PartsReadEachVoxelOnce) {
    for (const std::int64_t number : {7, 2, 4, 1, 6, 3, 5}) {
        EXPECT_FALSE(fs::exists(request.path));
        request.part = Part{number, 7};
        run();
    }
    EXPECT_EQ(source->voxelsRead, volume.info().shape.voxels());
    EXPECT_TRUE(sameVoxels(openSource(request.path)->readAll(), volume));
}

TEST_F(ZarrExport, ASecondExportToTheSameNameIsRefused) {
    bool tried = false;
    run({{}, [&](const Progress&) {
             if (!std::exchange(tried, true)) {
                 EXPECT_THROW(run(), FileError);
             }
         }});
    EXPECT_TRUE(sameVoxels(openSource(request.path)->readAll(), volume));
}

TEST_F(ZarrExport, CoarserLevelsCanBeRead) {
    volume = Volume(VolumeInfo::of({.space = {1, 2, 300}}, DType::UInt16));
    for (std::size_t index = 0; index < 600; ++index) {
        volume.voxels<std::uint16_t>()[index] = static_cast<std::uint16_t>(2 * index);
    }
    source = std::make_shared<WatchedSource>(volume);
    run();
    std::array<std::uint16_t, 2> means{};
    openSource(request.path)
        ->read(Box::in({}, Box3::at({0, 0, 10}, {1, 1, 2})), std::as_writable_bytes(std::span(means)), 1);
    EXPECT_EQ(means, (std::array<std::uint16_t, 2>{341, 345}));
}

TEST_F(ZarrExport, ChunksAreWholeWhateverTheBoxesAndTheMemory) {
    const Chunking chunking{{.space = volume.info().shape.space}, {4, 2, 64}};
    const Box3 whole = Box3::of(chunking.shape.space);
    std::vector<Box3> boxes = splitIntoRuns(whole, 50);
    std::ranges::shuffle(boxes, std::mt19937(3));
    // As many voxels as a chunk has do not make it whole if some came twice.
    boxes.insert(boxes.begin(), 2, Box3::of({3, 3, 300}));
    for (const std::uint64_t memory : {0, 3000, 1 << 20}) {
        std::vector<std::atomic<int>> right(chunking.count());
        ChunkAssembler assembler(chunking, DType::UInt16, memory, folder(),
                                 [&](std::int64_t number, std::span<const std::byte> voxels) {
                                     Volume expected = source->read(chunking.boxOf(number));
                                     right[number] += std::ranges::equal(voxels, expected.bytes()) ? 1 : 100;
                                 });
        WorkerPool(4).forEach(boxes.size(), [&](std::size_t item, std::size_t) {
            assembler.write({}, boxes[item], source->read(Box::in({}, boxes[item])).bytes());
        });
        assembler.flush();
        EXPECT_TRUE(std::ranges::all_of(right, [](const std::atomic<int>& times) { return times == 1; }))
            << memory;
#ifndef _WIN32  // there, a deleted file keeps its name until it is closed
        EXPECT_EQ(fileCount(), 0);
#endif
    }
    EXPECT_EQ(fileCount(), 0);
    // What does not fit in memory does go to a file, though that has no name.
    ChunkAssembler homeless(chunking, DType::UInt16, 0, folder() / "absent",
                            [](std::int64_t, std::span<const std::byte>) {});
    EXPECT_THROW(homeless.write({}, boxes[0], source->read(Box::in({}, boxes[0])).bytes()), FileError);
}

}  // namespace
}  // namespace voxkiln
