#pragma once

#include "core/formats/czi/series.h"

namespace voxkiln {

/// What a mosaic's tiles cover. Each of the file's channels is `samples` of ours. Nothing if the tiles move
/// so often that describing it would slow every step.
std::optional<Recorded> recordedByCziTiles(const CziLayout& layout, std::int64_t samples);

}  // namespace voxkiln
