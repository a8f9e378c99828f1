#pragma once

#include <filesystem>
#include <map>

#include "core/jobs/export.h"

namespace voxkiln {

struct FileSpeeds {
    double secondsPerByteRead = 0;
    double secondsPerByteWritten = 0;
};

/// Reads up to 64 MiB of `source`, and writes them beside `path` in its format, under a name that it removes.
FileSpeeds measureFileSpeeds(const Source& source, const std::filesystem::path& path, bool compress,
                             const JobControl& control);

/// How long exporting `items` should take. `costs` says, by id, what the steps took in a preview.
double secondsToExport(const std::vector<ExportItem>& items, const std::map<std::string, StepCost>& costs,
                       const FileSpeeds& speeds, DeviceKind device);

}  // namespace voxkiln
