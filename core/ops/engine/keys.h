#pragma once

#include <cstdint>

#include "core/volume/dtype.h"

// Keys are unsigned numbers that sort as voxels do. These are the host's side of kernels/types.cl.

namespace voxkiln {

/// `value` must be one that the type can hold; a float32 is rounded.
std::uint64_t keyOf(double value, DType dtype);
double valueOfKey(std::uint64_t key, DType dtype);
/// The key of the outside of a rank filter, which copies voxels. Throws UsageError if the type cannot hold
/// it.
std::uint64_t keyOfCval(double cval, DType dtype);
/// In OpenCL C, for voxels of this size.
std::string storedKeyName(std::size_t bytes);

}  // namespace voxkiln
