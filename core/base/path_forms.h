#pragma once

#include <filesystem>
#include <string>

// Use these in place of the standard functions. MinGW's take a network path, which starts with two slashes
// and a server's name, for a folder on the current drive.

namespace voxkiln {

bool isAbsolute(const std::filesystem::path& path);
std::filesystem::path rootOf(const std::filesystem::path& path);
/// `path` itself if it is absolute.
std::filesystem::path foundFrom(const std::filesystem::path& folder, const std::filesystem::path& path);

std::filesystem::path absoluteForm(const std::filesystem::path& path);
/// Without "." and "..", by the text alone.
std::filesystem::path normalForm(const std::filesystem::path& path);
/// Absolute and normal, with links followed as far as the path exists.
std::filesystem::path realForm(const std::filesystem::path& path);
std::string withForwardSlashes(const std::filesystem::path& path);

}  // namespace voxkiln
