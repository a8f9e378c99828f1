#pragma once

#include "core/store/paths.h"

// An export that can resume works in a folder beside its output until it is whole.

namespace voxkiln {

inline constexpr std::string_view kLockName = "voxkiln.lock";

inline std::filesystem::path workFolderOf(const std::filesystem::path& output) {
    return withoutTrailingSlash(output) += ".unfinished";
}

inline bool isWorkFolder(const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(folder / kLockName, ignored);
}

}  // namespace voxkiln
