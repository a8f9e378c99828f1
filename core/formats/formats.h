#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/formats/file_sink.h"
#include "core/formats/file_source.h"
#include "core/formats/open.h"

namespace voxkiln {

/// One row of the table of formats.
struct Format {
    std::string name;
    std::vector<std::string> extensions;          ///< read and written; lower case, the usual one first
    std::vector<std::string> readOnlyExtensions;  ///< read but never written
    /// Leaves the axes and the voxel size as the file has them.
    std::unique_ptr<FileSource> (*open)(const std::filesystem::path& path,
                                        const OpenOptions& options) = nullptr;
    std::unique_ptr<FileSink> (*create)(const std::filesystem::path& path, const VolumeInfo& info) = nullptr;
    /// Throws UsageError for a volume that the format cannot hold. Null if it can hold any.
    void (*requireFit)(const VolumeInfo& info) = nullptr;
    /// As `create`, for a smaller file. Null if the format has no such choice.
    std::unique_ptr<FileSink> (*createCompressed)(const std::filesystem::path& path,
                                                  const VolumeInfo& info) = nullptr;
    /// For what no extension tells: a folder, a pattern, or a path that goes on inside a file.
    bool (*claims)(const std::filesystem::path& path) = nullptr;
    /// As `open`, for a format whose dimensions can have any meaning. Returns null if the axes do not name
    /// them.
    std::unique_ptr<FileSource> (*openWithAxes)(const std::filesystem::path& path,
                                                const OpenOptions& options) = nullptr;
};

// Each family lists its own rows. No two may claim one path.
std::vector<Format> zarrFormats();
std::vector<Format> hdf5Formats();
std::vector<Format> cziFormats();
std::vector<Format> nd2Formats();
std::vector<Format> tiffFormats();
std::vector<Format> leicaFormats();
std::vector<Format> olympusFormats();
std::vector<Format> deltaVisionFormats();
std::vector<Format> icsFormats();
std::vector<Format> bioRadFormats();
std::vector<Format> bigDataViewerFormats();
std::vector<Format> pictureFormats();
std::vector<Format> nrrdFormats();
std::vector<Format> metaImageFormats();
std::vector<Format> niftiFormats();
std::vector<Format> mrcFormats();

struct Recognition {
    const Format& format;
    std::string notice;  ///< if the file is not what its name says
};

/// Goes by the file's first bytes, and else by its extension. Throws FileError if it is nothing that we read.
Recognition formatToRead(const std::filesystem::path& path);
/// Throws UsageError if the extension is not one that we write.
const Format& formatToWrite(const std::filesystem::path& path);

/// Whether the file's name ends in `extension`, in upper or lower case.
bool hasExtension(const std::filesystem::path& path, std::string_view extension);

}  // namespace voxkiln
