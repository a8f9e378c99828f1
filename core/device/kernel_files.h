#pragma once

#include <string>
#include <string_view>

namespace voxkiln {

/// The text of a file under kernels/, embedded at build time. Empty if there is no such file.
std::string_view kernelFile(std::string_view name);
/// Differs if any of those files does.
std::string kernelFilesDigest();

}  // namespace voxkiln
