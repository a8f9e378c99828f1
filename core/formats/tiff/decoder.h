#pragma once

#include <cstddef>
#include <vector>

#include "core/formats/tiff/page.h"

namespace voxkiln {

/// The rows of one tile, or of `count` strips that lie one below another, with whole-byte samples in the
/// host's byte order. Throws FileError if they are damaged. Any number of threads may call it at once.
std::vector<std::byte> decodeChunks(const TiffBytes& file, const TiffPage& page, std::int64_t first,
                                    std::int64_t count);

}  // namespace voxkiln
