#pragma once

#include <filesystem>

#include "core/base/job_control.h"

namespace voxkiln {

/// Waits until all that is in the folder, at any depth, is on the disk. Throws FileError.
void flushFolder(const std::filesystem::path& folder, const JobControl& control);

}  // namespace voxkiln
