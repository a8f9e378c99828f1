#pragma once

#include <bit>
#include <string>
#include <vector>

#include "core/formats/zarr/node.h"
#include "core/volume/dtype.h"

// How Zarr's metadata spells voxel types and values.

namespace voxkiln::zarr {

/// As in Zarr 2, in the host's byte order: "<u2".
std::string numpyTypeCode(DType dtype);
bool holdsHalves(const StoreNode& array);
/// Throws FileError for a type that is not one of ours. Booleans are uint8.
DType typeOfArray(const StoreNode& array);
/// One voxel, in the host's byte order. Zarr 2 allows null, which zarr-python reads and writes as 0.
std::vector<std::byte> fillValueOf(const StoreNode& array, DType dtype);

}  // namespace voxkiln::zarr
