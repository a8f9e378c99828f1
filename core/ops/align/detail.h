#pragma once

#include "core/device/context.h"
#include "core/device/device_array.h"

namespace voxkiln {

/// Takes the background from arrays, leaving their detail. Arrays that show the same within one mask get the
/// same detail, up to its very edge; otherwise the edges would pull at a match.
class DetailFilter {
public:
    /// `mask` is 1 where there are voxels, and else 0. `removesStripes` also takes away whole rows and
    /// columns.
    DetailFilter(Context& context, DeviceArray mask, bool removesStripes);

    /// It has NaN outside the mask.
    DeviceArray operator()(const DeviceArray& voxels) const;
    /// The detail without what is the same all along `axis`.
    DeviceArray varyingAlong(Axis axis, const DeviceArray& detail) const;

private:
    DeviceArray blurred(const DeviceArray& voxels) const;

    Context& context_;
    DeviceArray mask_;
    DeviceArray weights_;
    bool removesStripes_;
};

}  // namespace voxkiln
