#pragma once

#include "core/volume/box.h"

namespace voxkiln {

struct DeviceInfo;

/// The middle of a stack, small enough for a few everyday filters to keep up with a slider on `device`, which
/// is null while it is not known.
Box3 defaultCrop(const Shape& stack, const DeviceInfo* device);
/// `range` moved, and cut only if it must be, to lie inside 0 to `length`. Never empty.
Range fitted(const Range& range, std::int64_t length);

/// Which faces of the crop a drag holds on one axis.
enum class Hold { None, Low, High, Both };
using Grip = std::array<Hold, 3>;

/// `crop` after the held faces have moved by `shift` voxels. It stays inside the stack and is never empty.
Box3 draggedCrop(const Box3& crop, const Grip& grip, const Vector3& shift, const Index3& stackSize);

}  // namespace voxkiln
