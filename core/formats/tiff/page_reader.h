#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/formats/tiff/page.h"
#include "core/store/chunk_cache.h"

namespace voxkiln {

/// The samples that are wanted of one page, and where each is to go.
struct PageRequest {
    TiffPage page;
    std::vector<std::pair<std::int64_t, std::span<std::byte>>> samples;
};

/// Reads rectangles of the pages of a stack's files, from many threads at once.
class PageReader {
public:
    /// `typical` is a page by which to size the cache of decoded strips and tiles.
    PageReader(std::vector<std::filesystem::path> files, const TiffPage& typical);

    /// Only the first file stays open: a stack may have more than a process can hold.
    std::shared_ptr<const TiffBytes> open(const TiffPage& page) const;
    /// Gives values as the pages store them, in the host's byte order. A key must always mean the same page.
    void read(const std::map<std::int64_t, PageRequest>& requests, Range rows, Range columns) const;

private:
    std::vector<std::filesystem::path> files_;
    std::shared_ptr<const TiffBytes> first_;
    mutable ChunkCache cache_;
};

}  // namespace voxkiln
