#pragma once

#include <filesystem>
#include <memory>

#include "core/formats/file_source.h"
#include "core/formats/open.h"

// A stack that is kept as many TIFFs, each a plane or a smaller stack, and named by a folder or a pattern.

namespace voxkiln {

bool isFolderOfPlanes(const std::filesystem::path& path);
std::unique_ptr<FileSource> openPlanes(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace voxkiln
