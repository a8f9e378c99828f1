#pragma once

#include <filesystem>
#include <string>

#include "core/store/chunk_cache.h"
#include "core/volume/box.h"

namespace voxkiln {

/// An array of any rank that is cut into equal chunks. Chunks at the edge are stored whole.
struct ChunkGrid {
    /// One of T, C, Z, Y and X for each dimension. One with any other letter is read at index 0.
    std::string axes;
    std::vector<std::int64_t> shape;  ///< of the array
    std::vector<std::int64_t> chunk;
    std::size_t valueBytes = 1;
    /// The dimensions as they lie within a decoded chunk, slowest first. Empty means C order: 0, 1, 2, ...
    std::vector<std::size_t> order;

    /// Axes that the array lacks have length 1.
    Shape volumeShape() const;
    std::size_t chunkBytes() const;
};

/// Reads boxes from such an array, through a cache. Many threads may read at once.
class ChunkedArray {
public:
    /// `decode` is called from many threads. It returns chunkBytes() in the host's byte order, or a single
    /// value for a chunk that is filled with it. Throws FileError for an impossible grid or chunks over 2
    /// GiB.
    ChunkedArray(const std::filesystem::path& file, ChunkGrid grid, ChunkCache::Decode decode,
                 std::size_t lanes = 1);

    const ChunkGrid& grid() const { return grid_; }
    /// Fills `out` with `box` in ZYX order. The box must lie inside the array.
    void read(Frame frame, const Box3& box, std::span<std::byte> out) const;

private:
    void copyPart(const ChunkIndex& index, std::span<const std::byte> chunk, const std::vector<Range>& wanted,
                  const Box3& box, std::span<std::byte> out) const;

    std::filesystem::path file_;
    ChunkGrid grid_;
    ChunkCache::Decode decode_;
    std::vector<std::int64_t> strides_;  ///< within a chunk, in values
    mutable ChunkCache cache_;
};

}  // namespace voxkiln
