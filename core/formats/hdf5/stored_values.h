#pragma once

#include "core/base/platform.h"
#include "core/formats/hdf5/description.h"
#include "core/store/chunk_cache.h"

namespace voxkiln {

/// The values of one data set. Many threads may read at once.
class Hdf5Values {
public:
    Hdf5Values(ParserCalls library, Hdf5Layout layout);

    const Hdf5Layout& layout() const { return layout_; }
    const RandomAccessFile& file() const { return file_; }
    /// Block number `index` of a grid of blocks of `size`, as ChunkedArray takes it.
    std::vector<std::byte> readBlock(const Hdf5Extent& index, const Hdf5Extent& size) const;

private:
    Hdf5ChunkPlace locate(const Hdf5Extent& index) const;
    std::vector<std::byte> askForBytes(const char* service, JsonValue question) const;

    ParserCalls library_;
    Hdf5Layout layout_;
    RandomAccessFile file_;
    std::uint64_t fileBytes_;
    mutable ChunkCache places_;
};

}  // namespace voxkiln
