#pragma once

#include "core/ops/engine/warp.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// A turn in physical space. A positive one about z takes +y to +x.
struct Rotation {
    double degrees = 0;
    Vector3 axis{1, 0, 0};
    Vector3 spacing{1, 1, 1};
    std::optional<Vector3> centre;  ///< in voxels; the middle of the stack if unset
    bool expand = false;            ///< the result is as large as the turned stack, and has its middle

    Index3 resultSize(const Index3& inputSize) const;
    /// From the result's indices to the input's.
    Placement matrix(const Index3& inputSize) const;
};

DeviceArray rotate(Context& context, const DeviceArray& input, const Rotation& rotation,
                   const Sampling& sampling = {}, const Output& output = {});

Operation rotateOperation();

}  // namespace voxkiln
