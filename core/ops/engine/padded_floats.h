#pragma once

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/ops/engine/border.h"

// The host's side of kernels/floats.cl.

namespace voxkiln {

inline constexpr std::int64_t kMostFloatLanes = 16;

inline std::int64_t floatLanes(const Context& context) {
    return context.prefersVectors() ? kMostFloatLanes : 1;
}

/// The size that lets whole blocks of results, and whole vectors, read their windows without a check.
Index3 paddedSize(const Index3& resultSize, const Index3& window, Index3 block);

/// `positions` of the input as float32, extended by the border rule where they pass its edge.
DeviceArray paddedFloats(Context& context, const DeviceArray& input, const Box3& positions,
                         const Border& border);

}  // namespace voxkiln
