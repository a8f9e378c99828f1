#pragma once

#include "core/device/context.h"
#include "core/ops/tile.h"

// The recorded region of a stack, applied to arrays on the device.

namespace voxkiln {

/// What was recorded in one frame.
struct Region {
    const Recorded& recorded;
    Frame frame;

    bool holds(const Box3& box) const { return recorded.around(frame, box).isAll(); }
};

/// Shows `visit` the patch's recorded voxels, in arrays of any shape.
void visitRecorded(Context& context, const Patch& patch, const Region& region,
                   const std::function<void(const DeviceArray&)>& visit);
/// Sets the other voxels to 0, in place.
void clearUnrecorded(Context& context, const Patch& patch, const Region& region);
/// The same with NaN, for float32.
void markUnrecorded(Context& context, const Patch& patch, const Region& region);
/// A float32 copy of `box`, marked so.
Patch withGapsAsNan(Context& context, const Patch& patch, const Box3& box, const Region& region);

}  // namespace voxkiln
