#pragma once

#include "core/jobs/export.h"

namespace voxkiln {

/// Whether the request is for an OME-Zarr store, which is a folder, and not for a file.
bool writesStore(const ExportRequest& request);
/// The part of checkDestination that writes nothing.
void requireFreeName(const ExportRequest& request);
/// As checkDestination, for a store. Only a store is ever replaced, and a part may find its own job done.
void checkStoreDestination(const ExportRequest& request);
void requireFreeSpace(const std::filesystem::path& path, std::uint64_t bytes);

/// A failure to write, under the name that the user knows and not a temporary one. Others stay as they are.
FileError underFinalName(const FileError& error, const std::filesystem::path& path);

}  // namespace voxkiln
