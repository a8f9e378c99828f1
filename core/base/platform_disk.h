#pragma once

#include <filesystem>
#include <string>
#include <system_error>

namespace voxkiln {

/// Waits until a file's bytes, or a folder's names, would survive a power cut. A network drive may report
/// only now that it is full.
std::error_code flushToDisk(const std::filesystem::path& path);
/// Swaps two files or folders in one step. False, with nothing changed, if the system or the drive cannot.
bool exchangeNames(const std::filesystem::path& a, const std::filesystem::path& b);
std::string machineName();

}  // namespace voxkiln
