#pragma once

#include <filesystem>
#include <memory>

#include "core/formats/file_sink.h"
#include "core/formats/file_source.h"
#include "core/formats/open.h"

namespace voxkiln {

bool hasTiffExtension(const std::filesystem::path& path);

/// Opens any kind of TIFF; the file's contents, not its name, decide which.
std::unique_ptr<FileSource> openTiff(const std::filesystem::path& path, const OpenOptions& options);
/// Opens the TIFFs that a file of OME-XML describes.
std::unique_ptr<FileSource> openOmeCompanion(const std::filesystem::path& path, const OpenOptions& options);

/// Opens the files that an ND file of MetaMorph stands for.
std::unique_ptr<FileSource> openMetaMorphPlan(const std::filesystem::path& path, const OpenOptions& options);

bool imageJHolds(DType dtype);

enum class TiffDialect {
    ImageJ,  ///< becomes OME-TIFF, with a notice, if ImageJ lacks the voxel type
    Ome,
};

std::unique_ptr<FileSink> createRawTiff(const std::filesystem::path& path, const VolumeInfo& info,
                                        TiffDialect dialect);
std::unique_ptr<FileSink> createDeflatedTiff(const std::filesystem::path& path, const VolumeInfo& info,
                                             TiffDialect dialect);
void requireFitsTiff(const VolumeInfo& info);

}  // namespace voxkiln
