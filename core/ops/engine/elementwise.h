#pragma once

#include <string>

#include "core/device/context.h"
#include "core/ops/engine/output.h"

namespace voxkiln {

/// One of the functions in kernels/elementwise/map.cl.
struct VoxelMap {
    std::string name;  ///< such as "MAP_CONVERT"
    DType resultType = DType::Float32;
    std::uint64_t first = 0;  ///< its constants, as bits
    std::uint64_t second = 0;
    const DeviceArray* other = nullptr;
    Box3 otherRegion;      ///< matches the region, except that an axis of length 1 repeats
    Index3 step{1, 1, 1};  ///< takes every n-th voxel of the region
};

DeviceArray applyMap(Context& context, const DeviceArray& input, const VoxelMap& map, const Output& output);

}  // namespace voxkiln
