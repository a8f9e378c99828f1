#pragma once

#include <filesystem>
#include <string>
#include <system_error>

namespace voxkiln {

/// Waits until a file's bytes, or a folder's names, would survive a power cut. A network drive may report
/// only now that it is full.
std::error_code flushToDisk(const std::filesystem::path& path);
/// Renames a file to `target`, also over one that is being read.
std::error_code renameOver(const std::filesystem::path& file, const std::filesystem::path& target);
/// As last_write_time, which with MinGW counts only whole seconds.
std::filesystem::file_time_type dateOfWriting(const std::filesystem::path& path, std::error_code& failure);
/// Swaps two files or folders in one step. False, with nothing changed, if the system or the drive cannot.
bool exchangeNames(const std::filesystem::path& a, const std::filesystem::path& b);
std::string machineName();

}  // namespace voxkiln
