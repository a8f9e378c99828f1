#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <span>
#include <vector>

namespace voxkiln {

/// A chunk's place in its grid, or any other numbers that name it.
using ChunkIndex = std::vector<std::int64_t>;

/// Decoded chunks, the least recently used being dropped first. All caches together obey the
/// ReadCacheLimit. Many threads may use one at once.
class ChunkCache {
public:
    using IndexOf = std::function<ChunkIndex(std::size_t item)>;
    using Decode = std::function<std::vector<std::byte>(const ChunkIndex& index)>;
    using Use = std::function<void(const ChunkIndex& index, std::span<const std::byte> chunk)>;

    /// It decodes on as many threads as there are cores, or on `lanes` if that is more.
    explicit ChunkCache(std::uint64_t capacity, std::size_t lanes = 1);
    ~ChunkCache();
    ChunkCache(const ChunkCache&) = delete;
    ChunkCache& operator=(const ChunkCache&) = delete;

    /// A capacity for reading plane by plane, given the decoded bytes of the chunks that one plane touches.
    static std::uint64_t capacityFor(double layerBytes);

    /// Calls `use` once for each of `count` chunks, in any order, on this thread and on idle cores. Threads
    /// that want the same chunks share out the decoding. A failure is thrown and not remembered.
    void forEach(std::size_t count, const IndexOf& indexOf, const Decode& decode, const Use& use);

private:
    using Chunk = std::shared_future<std::vector<std::byte>>;
    struct Entry {
        Chunk chunk;
        std::uint64_t bytes = 0;  ///< 0 while it is being decoded
        std::list<ChunkIndex>::iterator age;
    };
    class Visit;

    /// Decodes the chunk, unless it is here or another thread is at it.
    Chunk fetch(const ChunkIndex& index, const Decode& decode);
    void keep(const ChunkIndex& index, std::uint64_t bytes);
    Chunk dropOldest();

    std::uint64_t capacity_;
    std::size_t lanes_;
    std::list<ChunkCache*>::iterator turn_;  ///< among all caches, by when they last took a chunk
    std::map<ChunkIndex, Entry> entries_;
    std::list<ChunkIndex> oldestFirst_;
    std::uint64_t bytes_ = 0;
    std::size_t busyThreads_ = 0;
};

}  // namespace voxkiln
