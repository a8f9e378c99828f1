#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "core/volume/volume.h"

namespace voxkiln {

/// Replaces the file in one step. `pixels` are given row by row, and print at 300 dpi.
void writePng(const std::filesystem::path& path, std::span<const Colour> pixels, std::int64_t width);

}  // namespace voxkiln
