#pragma once

#include "core/formats/zarr/encoding.h"

namespace voxkiln::zarr {

/// Reads boxes from the files of one Zarr array. Many threads may read at once.
class StoredArray {
public:
    /// An absent chunk holds the fill value, unless the store promises that it has `allChunks`.
    /// A link to a chunk may not leave the folder of `image`, which is the node or a group above it, unless
    /// `reach` allows that.
    StoredArray(const StoreNode& node, ArrayEncoding encoding, bool allChunks, const StoreNode& image,
                Reach reach);

    const std::filesystem::path& metadataFile() const { return metadataFile_; }
    /// Throws FileError for a chunk that was written or deleted after the array was opened.
    void read(Frame frame, const Box3& box, std::span<std::byte> out) const { chunks_.read(frame, box, out); }

private:
    std::vector<std::byte> decodeChunk(const ChunkIndex& index) const;
    std::vector<std::byte> decodeFromShard(const ChunkIndex& index) const;
    std::vector<std::byte> decodeStored(const std::filesystem::path& file,
                                        std::vector<std::byte> stored) const;
    /// Nothing if the file is absent, and may be.
    std::optional<std::vector<std::byte>> fetch(const std::filesystem::path& file,
                                                const FilePart& part) const;
    std::uint64_t largestChunk() const { return 2 * encoding_.grid.chunkBytes() + (1 << 16); }
    /// Empty if the shard is absent.
    std::vector<std::byte> readShardIndex(const std::filesystem::path& file) const;
    std::filesystem::path fileOf(const ChunkIndex& index) const;
    bool isAbsent(const std::filesystem::path& file) const;
    void requireAsOpened(const std::filesystem::path& fileOrFolder) const;

    std::filesystem::path folder_;
    std::filesystem::path metadataFile_;
    std::filesystem::path imageFile_;
    std::shared_ptr<const KeyedStore> store_;
    Reach reach_;
    ArrayEncoding encoding_;
    bool allChunks_;
    /// Listing all chunks could take minutes, so their dates are held against this.
    std::filesystem::file_time_type opened_;
    mutable ChunkCache shardIndexes_;
    ChunkedArray chunks_;
};

}  // namespace voxkiln::zarr
