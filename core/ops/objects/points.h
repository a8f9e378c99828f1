#pragma once

#include "core/ops/pieces.h"

// Points, from a table to the voxels that they lie in.

namespace voxkiln {

struct TablePoint {
    Index3 voxel;
    std::uint32_t label;
};

/// Throws UsageError unless the cell holds a label.
std::uint32_t labelAt(const FramedTable& table, std::size_t row, std::size_t column);

/// Micrometres come first, because they hold on any grid.
std::vector<TablePoint> pointsOf(const FramedTable& table, Frame frame, const VolumeInfo& stack);

/// One for each voxel, which must be in raster order and in the sweep's box.
std::vector<double> fieldAt(const Sweep& sweep, const Field& field, const std::vector<Index3>& voxels);

}  // namespace voxkiln
