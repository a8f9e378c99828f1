#pragma once

#include "core/formats/hdf5/description.h"

namespace voxkiln {

/// `inner` is a data set or a group, or empty. Null if the options have axes that do not fit.
std::unique_ptr<FileSource> openInsideHdf5(const std::filesystem::path& file, const std::string& inner,
                                           const OpenOptions& options);

/// Reads the voxels of a stack that the helper has described.
std::unique_ptr<FileSource> openDescribedHdf5(const std::filesystem::path& file, const ParserCalls& library,
                                              Hdf5Stack stack, Reach reach);

}  // namespace voxkiln
