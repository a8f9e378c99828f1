#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "core/volume/dtype.h"

namespace voxkiln {

/// Fills `out` from the numbers that start at `offset`, with white space between them. Throws FileError if
/// there are too few, or if one is no value of the type.
void readTextVoxels(const std::filesystem::path& path, std::uint64_t offset, DType dtype,
                    std::span<std::byte> out);

}  // namespace voxkiln
