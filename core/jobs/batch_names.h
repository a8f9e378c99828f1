#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace voxkiln {

/// The extension for the result of `input` where none is asked for: its own if we write that, else
/// ".ome.tif".
std::string keptExtension(const std::filesystem::path& input);

/// For each input, its name without the extension. Namesakes get their folders in front ("a_x", "b_x"), then
/// their extensions behind ("x_czi", "x_tif"), then a number, until no two are equal even if case is ignored.
std::vector<std::string> outputStems(const std::vector<std::filesystem::path>& inputs);

}  // namespace voxkiln
