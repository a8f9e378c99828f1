#pragma once

#include <string>

namespace voxkiln {

inline constexpr const char* kCompileService = "compile";

/// In the helper: the binary of a program, or nothing if it cannot be made. The request is the id of a
/// device, a line break and the source.
std::string serveCompiling(const std::string& request);

}  // namespace voxkiln
