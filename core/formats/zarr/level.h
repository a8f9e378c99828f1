#pragma once

#include <filesystem>

#include "core/store/chunking.h"
#include "core/volume/volume.h"

namespace voxkiln::zarr {

std::filesystem::path fileOfChunk(const std::filesystem::path& folder, const Chunking& chunking,
                                  std::int64_t number);

/// One resolution of a store that is being written: a Zarr 2 array of five dimensions. Many threads and
/// processes may write to it at once. Voxels come and go as exactly Chunking::boxOf(number).
struct WrittenLevel {
    std::filesystem::path folder;
    std::filesystem::path scratch;  ///< on the same drive, outside the store
    Chunking chunking;
    DType dtype = DType::UInt8;
    int effort = 1;          ///< Blosc's level
    Index3 factor{1, 1, 1};  ///< the voxels of the full resolution that one of its own spans

    /// A chunk's file appears whole or not at all.
    void store(std::int64_t number, std::span<const std::byte> voxels) const;
    /// False too for a file that a power cut has left short.
    bool has(std::int64_t number) const;
    bool isWhole() const;
    /// Removes a damaged chunk before it throws, so that the next run makes it again.
    std::vector<std::byte> load(std::int64_t number) const;
};

}  // namespace voxkiln::zarr
