#pragma once

#include "core/formats/picture_codecs.h"

namespace voxkiln {

/// Empty if it is damaged, or another picture than promised.
std::string decodeJpegXr(std::span<std::byte> packed, const PackedPicture& picture);

}  // namespace voxkiln
