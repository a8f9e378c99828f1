#pragma once

#include "core/formats/file_source.h"
#include "core/formats/open.h"

namespace voxkiln {

/// As Source::tiles, for the stack that `path` and `options` have opened. They are the tiles of its mosaic,
/// the files of its folder, or the series that are like it.
Tiles openTiles(const FileSource& opened, const std::filesystem::path& path, const OpenOptions& options,
                std::int64_t expected);

}  // namespace voxkiln
