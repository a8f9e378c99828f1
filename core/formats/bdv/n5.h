#pragma once

#include "core/formats/file_source.h"
#include "core/formats/open.h"

namespace voxkiln {

/// An N5 data set of three dimensions. `referrer` is the file that names it. A block without a file is 0.
std::unique_ptr<FileSource> openN5(const std::filesystem::path& folder, const std::filesystem::path& referrer,
                                   Reach reach);

}  // namespace voxkiln
