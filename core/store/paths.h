#pragma once

#include <filesystem>
#include <string>

#include "core/base/error.h"

namespace voxkiln {

/// A shell completes the name of a folder with one.
std::filesystem::path withoutTrailingSlash(const std::filesystem::path& path);
/// Absolute and through all links, as far as it exists.
std::filesystem::path trueNameOf(const std::filesystem::path& path);
/// Whether `path`, which need not exist, lies somewhere below `folder`, by whatever links.
bool isInside(const std::filesystem::path& path, const std::filesystem::path& folder);

FileError cannotRead(const std::filesystem::path& path, const std::string& cause);
/// Throws FileError.
std::uint64_t fileSize(const std::filesystem::path& path);
FileError cannotWrite(const std::filesystem::path& path, const std::string& cause);
/// With those above it. Throws FileError.
void createFolders(const std::filesystem::path& folder);
/// The same, but `root` must be there: a job whose folder has vanished must not go on in a new one.
void createFoldersIn(const std::filesystem::path& root, const std::filesystem::path& folder);

}  // namespace voxkiln
