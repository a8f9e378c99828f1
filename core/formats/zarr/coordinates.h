#pragma once

#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/json.h"

namespace voxkiln::zarr {

/// Sets the voxel size, place and time of one level of a multiscale image, whose dimensions are `letters`.
/// Returns the grid that it read.
StatedGrid readCoordinates(const JsonValue& image, const JsonValue& dataset, const std::string& letters,
                           FileContents& contents);

/// From version 0.6 on, a multiscale image lists coordinate systems. This gives it the axes and
/// transformations of the one that its levels lead to, as earlier versions have them.
JsonValue inOwnCoordinateSystem(JsonValue image);

}  // namespace voxkiln::zarr
