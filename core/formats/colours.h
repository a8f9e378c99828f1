#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/volume/volume.h"

namespace voxkiln {

/// "FF8000".
std::string formatColour(const Colour& colour);
/// That form, with or without a "#" before it.
std::optional<Colour> parseColour(std::string_view text);

}  // namespace voxkiln
