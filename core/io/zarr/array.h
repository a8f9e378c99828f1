#pragma once

#include "core/io/zarr/encoding.h"

namespace voxkiln::zarr {

/// Reads boxes from the files of one Zarr array. Many threads may read at once.
class StoredArray {
public:
    /// An absent chunk holds the fill value, unless the store promises that it has `allChunks`.
    StoredArray(const StoreNode& node, ArrayEncoding encoding, bool allChunks);

    void read(Frame frame, const Box3& box, std::span<std::byte> out) const { chunks_.read(frame, box, out); }

private:
    std::vector<std::byte> decodeChunk(const ChunkIndex& index) const;
    std::vector<std::byte> decodeFromShard(const ChunkIndex& index) const;
    std::vector<std::byte> decodeRange(const std::filesystem::path& file, std::uint64_t offset,
                                       std::uint64_t size) const;
    std::vector<std::byte> readShardIndex(const std::filesystem::path& file) const;
    std::filesystem::path fileOf(const ChunkIndex& index) const;
    bool isAbsent(const std::filesystem::path& file) const;

    std::filesystem::path folder_;
    std::filesystem::path metadataFile_;
    ArrayEncoding encoding_;
    bool allChunks_;
    mutable ChunkCache shardIndexes_;
    ChunkedArray chunks_;
};

}  // namespace voxkiln::zarr
