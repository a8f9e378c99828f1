#pragma once

#include "core/formats/hdf5/description.h"

namespace voxkiln {

/// Reads the voxels of a stack that the helper has described.
std::unique_ptr<FileSource> openDescribedHdf5(const std::filesystem::path& file, const ParserCalls& library,
                                              Hdf5Stack stack, Reach reach);

}  // namespace voxkiln
