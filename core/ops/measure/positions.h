#pragma once

#include "core/volume/table.h"
#include "core/volume/volume.h"

// The cells of a table that say where something lies. One is empty where a voxel size is unknown.

namespace voxkiln {

using TableRow = std::vector<Table::Cell>;

/// Three cells in micrometres, which count from the first voxel of the source.
void appendPosition(TableRow& row, const Vector3& index, const VolumeInfo& stack);
/// Three cells in micrometres.
void appendExtent(TableRow& row, const Index3& voxels, const VolumeInfo& stack);
// These add nothing unless the file gives a place.
void appendWorldColumns(Table& table, const VolumeInfo& stack);
void appendWorldPosition(TableRow& row, const Vector3& index, const VolumeInfo& stack);

}  // namespace voxkiln
