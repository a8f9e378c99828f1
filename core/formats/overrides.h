#pragma once

#include <filesystem>
#include <memory>

#include "core/formats/file_source.h"
#include "core/formats/open.h"

namespace voxkiln {

/// `file` with the axes, pages, voxel size and properties that the user gave. Throws UsageError if they do
/// not fit it.
std::unique_ptr<FileSource> withOverrides(std::unique_ptr<FileSource> file, const OpenOptions& options);

}  // namespace voxkiln
