#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

// Lists of files, in the order in which a person would put them.

namespace voxkiln {

/// Compares runs of digits by value, so that "z2" comes before "z10", and letters without regard to case.
bool naturalLess(std::string_view a, std::string_view b);

/// The files and folders in `folder`, in natural order, without hidden ones. Empty if it cannot be read.
std::vector<std::filesystem::path> listFolder(const std::filesystem::path& folder);

/// Whether the path has a wildcard and is not the name of anything.
bool isPattern(const std::filesystem::path& path);
/// The files and folders that match, in natural order, without hidden ones. Any part of the pattern may have
/// `*`, `?` and `[a-z]`, which ignore case, or be `**` for any depth of folders.
std::vector<std::filesystem::path> expandGlob(const std::filesystem::path& pattern);

}  // namespace voxkiln
