#pragma once

#include <filesystem>
#include <memory>

#include "core/formats/file_sink.h"
#include "core/formats/file_source.h"
#include "core/formats/open.h"

// The formats of ITK. Each is a header and one array.

namespace voxkiln {

std::unique_ptr<FileSource> openNrrd(const std::filesystem::path& path, const OpenOptions& options);
std::unique_ptr<FileSource> openMetaImage(const std::filesystem::path& path, const OpenOptions& options);
std::unique_ptr<FileSource> openNifti(const std::filesystem::path& path, const OpenOptions& options);
std::unique_ptr<FileSource> openMrc(const std::filesystem::path& path, const OpenOptions& options);

std::unique_ptr<FileSink> createNrrd(const std::filesystem::path& path, const VolumeInfo& info);
std::unique_ptr<FileSink> createMetaImage(const std::filesystem::path& path, const VolumeInfo& info);
std::unique_ptr<FileSink> createNifti(const std::filesystem::path& path, const VolumeInfo& info);
std::unique_ptr<FileSink> createMrc(const std::filesystem::path& path, const VolumeInfo& info);

void requireFitsArray(const VolumeInfo& info);
void requireFitsMetaImage(const VolumeInfo& info);
void requireFitsNifti(const VolumeInfo& info);
void requireFitsMrc(const VolumeInfo& info);

}  // namespace voxkiln
