#pragma once

#include <memory>

#include "core/volume/box.h"
#include "core/volume/dtype.h"

namespace voxkiln {

class DeviceBlock;
/// Untyped device memory. It goes back to its pool when the last copy of the pointer does.
using DeviceBuffer = std::shared_ptr<DeviceBlock>;

/// Kernels count within a plane in 32 bits, and across planes in 64.
inline constexpr std::int64_t kLargestDevicePlane = std::int64_t{1} << 30;

/// Voxels on a device, in ZYX order without gaps. Copies share the voxels.
struct DeviceArray {
    DeviceBuffer buffer;
    DType dtype = DType::UInt8;
    Index3 size{};

    Box3 box() const { return Box3::of(size); }
    std::uint64_t bytes() const { return product(size) * byteSize(dtype); }
};

}  // namespace voxkiln
