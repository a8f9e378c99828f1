#pragma once

#include "core/ops/engine/warp.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// The geometry of a stack that was recorded by moving the stage at an angle to the light sheet.
struct Deskew {
    double degrees = 30;
    Vector3 spacing{1, 1, 1};  ///< along z, the stage's step
    Axis axis = kY;            ///< along which each plane is displaced from the one before
    bool reversed = false;     ///< towards lower indices
    bool toCoverslip = false;  ///< planes of the result are parallel to the stage's path

    Vector3 resultSpacing() const;
    /// Throws UsageError if it is too large.
    Index3 resultSize(const Index3& inputSize) const;
    /// From the result's indices to the input's.
    Placement matrix(const Index3& inputSize) const;
};

DeviceArray deskew(Context& context, const DeviceArray& input, const Deskew& geometry,
                   const Sampling& sampling = {}, const Output& output = {});

Operation deskewOperation();

}  // namespace voxkiln
