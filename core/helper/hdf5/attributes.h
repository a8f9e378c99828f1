#pragma once

#include "core/helper/hdf5/data_set.h"
#include "core/volume/placement.h"

// HDF5 itself knows nothing of images. These read the attributes that common tools add.

namespace voxkiln {

/// `letters` fitted to `shape`, as ChunkGrid::axes. They may leave out the dimensions of length 1. Nothing
/// unless they are from TCZYX, each at most once, and include Y and X.
std::optional<std::string> fitAxes(std::string_view letters, const Hdf5Extent& shape);
/// The axes that the attributes name.
std::optional<std::string> statedAxes(const Hdf5Object& dataSet, const Hdf5Extent& shape);
/// The likeliest axes. Nothing if more than five dimensions are longer than 1.
std::optional<std::string> guessedAxes(const Hdf5Extent& shape);

/// The voxel size in the attributes of a data set or a group above it.
Spacing statedSpacing(const Hdf5Object& object, const std::string& axes);
/// Its bare numbers, for one that has no unit.
Spacing spacingInAnyUnit(const Hdf5Object& object, const std::string& axes);

}  // namespace voxkiln
