#pragma once

#include <filesystem>
#include <memory>

#include "core/formats/file_source.h"
#include "core/formats/open.h"

namespace voxkiln {

/// Whether `path` is a folder with the metadata of a Zarr group or array.
bool isZarrStore(const std::filesystem::path& path);
/// Whether it is that, or a file of such metadata, or is named as a store is, or is an address.
bool isZarr(const std::filesystem::path& path);

/// For "IMAGE/labels/NAME", where IMAGE is a multiscale image: its version of Zarr. Else nothing.
std::optional<int> imageAroundLabels(const std::filesystem::path& path);

std::unique_ptr<FileSource> openZarr(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace voxkiln
