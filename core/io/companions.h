#pragma once

#include <filesystem>
#include <string_view>

namespace voxkiln {

/// The file that `referrer` names, in or below its own folder; it need not exist. A full path, which was
/// that on the computer that wrote it, counts by its last part. Throws FileError for a name that leads out of
/// the folder, so that a file from a stranger cannot make us read others.
std::filesystem::path fileNamedBy(const std::filesystem::path& referrer, std::string_view name);

/// Whether the name is a full path on any system.
bool isFullPath(std::string_view name);

}  // namespace voxkiln
