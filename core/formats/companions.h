#pragma once

#include <filesystem>
#include <string_view>

#include "core/formats/open.h"

namespace voxkiln {

/// The file that `referrer` names; it need not exist. A full path counts by its last part, since it was that
/// on the computer that wrote it, unless `reach` allows it and it exists.
///
/// Throws OutsideFolderError if the name, or a link on its way, leads out of the referrer's folder and
/// `reach` does not allow that. So a file from a stranger cannot make us read others.
std::filesystem::path fileNamedBy(const std::filesystem::path& referrer, std::string_view name, Reach reach);

/// The same, and throws FileError unless it is a regular file.
std::filesystem::path existingFileNamedBy(const std::filesystem::path& referrer, std::string_view name,
                                          Reach reach);
OutsideFolderError outsideFolder(const std::filesystem::path& referrer, std::string_view name);

/// Whether the name is a full path on any system.
bool isFullPath(std::string_view name);

}  // namespace voxkiln
