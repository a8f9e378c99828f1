#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "core/base/files.h"
#include "core/base/scratch_file.h"
#include "core/store/chunking.h"
#include "core/volume/source.h"

namespace voxkiln {

/// The threads that encode chunks.
std::size_t encodingLanes();

/// Gathers boxes into whole chunks, and hands each on from a thread of its own.
class ChunkAssembler final : public Sink {
public:
    /// `voxels` holds exactly Chunking::boxOf(number).
    using Consume = std::function<void(std::int64_t number, std::span<const std::byte> voxels)>;

    /// Chunks that are begun wait in `memory` bytes of RAM, and beyond that in a file in `scratch`.
    ChunkAssembler(const Chunking& chunking, DType dtype, std::uint64_t memory,
                   const std::filesystem::path& scratch, Consume consume);
    /// Still hands on the chunks that are whole.
    ~ChunkAssembler() override;

    /// This and `flush` throw what `consume` has thrown.
    void write(Frame frame, const Box3& box, std::span<const std::byte> voxels) override;
    /// Waits until every whole chunk is consumed.
    void flush();

private:
    struct OpenChunk {
        std::int64_t number = 0;
        Box3 box;
        std::mutex mutex;
        std::vector<Box3> missing;
        std::vector<std::byte> memory;  ///< empty if it is in the file
        std::uint64_t offset = 0;
    };

    /// Null if the chunk is whole already.
    std::shared_ptr<OpenChunk> open(std::int64_t number);
    void findRoom(OpenChunk& chunk);
    void fill(OpenChunk& chunk, const Box3& box, std::span<const std::byte> voxels);
    void consumeUntilStopped(const std::stop_token& stop);

    Chunking chunking_;
    DType dtype_;
    std::size_t chunkBytes_;
    std::uint64_t unusedMemory_;
    Consume consume_;
    TemporaryFile spillName_;
    std::optional<ScratchFile> spill_;
    std::uint64_t spillBytes_ = 0;

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::vector<bool> whole_;
    std::map<std::int64_t, std::shared_ptr<OpenChunk>> open_;
    std::deque<std::shared_ptr<OpenChunk>> queue_;
    std::size_t unconsumed_ = 0;  ///< in the queue or being consumed
    std::vector<std::vector<std::byte>> freeMemory_;
    std::vector<std::uint64_t> freeOffsets_;
    std::exception_ptr failure_;
    std::vector<std::jthread> lanes_;
};

}  // namespace voxkiln
