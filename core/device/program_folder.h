#pragma once

#include "core/base/platform.h"

namespace voxkiln {

/// Where compiled kernels are kept between runs. Empty if the system names no cache folder.
inline std::filesystem::path userProgramFolder() {
    const std::filesystem::path cache = cacheDirectory();
    return cache.empty() ? cache : cache / "kernels";
}

}  // namespace voxkiln
