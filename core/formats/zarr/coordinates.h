#pragma once

#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/json.h"

namespace voxkiln::zarr {

/// Sets the voxel size, place and time of one level of a multiscale image, whose dimensions are `letters`.
/// Returns the grid that it read.
StatedGrid readCoordinates(const JsonValue& image, const JsonValue& dataset, const std::string& letters,
                           FileContents& contents);

}  // namespace voxkiln::zarr
