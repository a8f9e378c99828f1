#pragma once

#include "core/ops/arguments.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/warp.h"

// What the declarations of the operations on the general resampler have in common.

namespace voxkiln {

/// Copies voxels, and has zeros outside.
inline constexpr Sampling kCopyVoxels{Interpolation::Nearest};

Parameter interpolationParameter();
/// The optional shape= of the result.
Parameter resultShapeParameter();
/// axes=, a choice of one axis or several, such as "yx".
Parameter axesParameter(const std::string& defaultValue, const std::string& help);
bool namesAxis(const std::string& axes, Axis axis);
/// `own`, followed by mode and cval; the default is the constant 0.
std::vector<Parameter> withOutside(std::vector<Parameter> own);
/// `own`, followed by interpolation, mode and cval.
std::vector<Parameter> withSampling(std::vector<Parameter> own);
/// The nearest voxel for masks and labels.
Interpolation interpolationOf(const Arguments& arguments);
Sampling samplingOf(const Arguments& arguments);
/// shape= if it is given, else the input's size.
Index3 resultSizeOf(const Arguments& arguments);
Placement translation(const Vector3& offset);
/// With terms that are all but whole made whole, so that rounding turns no copy into an interpolation.
Placement snappedToVoxels(Placement matrix);
/// The point halfway between the first voxel and the last.
Vector3 middleOf(const Index3& size);

/// Throws UsageError if only one of the two knows its voxel size.
void requireComparableVoxels(const VolumeInfo& one, const VolumeInfo& other);
/// Gives `info` the voxel size and the place of `grid`.
void placeOnGrid(VolumeInfo& info, const VolumeInfo& grid);

/// In the indices that `matrix` takes. Voxels that blend in the outside value are not part of it.
Recorded recordedAfterWarp(const VolumeInfo& input, const Placement& matrix, const Sampling& sampling);

/// The result has the input's spacing and origin, so it is the specimen that moves.
TiledTask warpTask(const Arguments& arguments, const Index3& size, const Warp& warp);
TiledTask warpTask(const Arguments& arguments, const Index3& size, const Placement& matrix,
                   const Sampling& sampling);
/// The result is `box` of the input, which may pass the edge, and lies where that box lay.
TiledTask boxTask(const Arguments& arguments, const Box3& box, const Border& border);

}  // namespace voxkiln
