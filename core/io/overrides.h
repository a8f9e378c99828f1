#pragma once

#include <filesystem>
#include <memory>

#include "core/io/file_source.h"
#include "core/io/open.h"

namespace voxkiln {

/// `file` with the axis names and voxel size that the user gave. Throws UsageError if they do not fit it.
std::unique_ptr<FileSource> withOverrides(std::unique_ptr<FileSource> file, const OpenOptions& options);

}  // namespace voxkiln
