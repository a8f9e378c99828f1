#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/volume/source.h"

namespace voxkiln {

struct OpenOptions {
    int series = 0;
    std::string axes;                ///< such as "ZCYX", slowest first, to override the file's own
    std::optional<Spacing> spacing;  ///< overrides the file's voxel size
};

/// Opens a stack and reads its metadata; voxels are read on demand. Throws FileError, or UsageError for
/// options that do not fit the file.
std::shared_ptr<const Source> openSource(const std::filesystem::path& path, const OpenOptions& options = {});

struct FileFormat {
    std::string name;                     ///< such as "OME-TIFF"
    std::vector<std::string> extensions;  ///< with the dot, the usual one first
};

std::vector<FileFormat> readableFormats();
/// Formats for volumes; a table is always written as .csv.
std::vector<FileFormat> writableFormats();

}  // namespace voxkiln
