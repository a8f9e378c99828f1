#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Unit vectors at equal angles in the plane, starting along x and turning towards y.
std::vector<Vector3> planarRays(int count);
/// Unit vectors on a golden spiral from -z to +z, evenly spread for voxels of the shape `anisotropy`.
std::vector<Vector3> goldenSpiralRays(int count, const Vector3& anisotropy = {1, 1, 1});

/// StarDist's distances in voxels along one ray, from every `grid`-th voxel to the edge of its object, as
/// float32. A single plane follows the 2D definition.
DeviceArray starDistances(Context& context, const DeviceArray& labels, const Vector3& ray,
                          const Index3& grid = {1, 1, 1}, const Output& output = {});

Operation starDistancesOperation();

}  // namespace voxkiln
