#pragma once

#include "core/ops/sweep.h"

// Labels and other voxels on their way between the device and the host.

namespace voxkiln {

Volume downloaded(Context& context, const DeviceArray& array);
DeviceArray uploaded(Context& context, const Volume& volume);
/// An int that a kernel has set or counted.
std::int32_t readInt(Context& context, const DeviceBuffer& buffer);
DeviceBuffer zeroInt(Context& context);

/// As uint32, sharing the voxels if they are that already. Throws UsageError for a voxel that is no label.
Volume asLabels(const Volume& volume);
DeviceArray asLabels(Context& context, const DeviceArray& array);

/// Writes a piece of a sweep's result, in the result's type. A conversion takes both arrays on the device.
void saveResult(const Sweep& sweep, const Volume& piece, const Box3& box);

/// Replaces each label other than 0 by `numberOf(label)`, which is called once for each run of equal labels.
template <class NumberOf>
void renumber(std::span<std::uint32_t> labels, NumberOf numberOf) {
    std::uint32_t last = 0;
    std::uint32_t number = 0;
    for (std::uint32_t& label : labels) {
        if (label != last) {
            last = label;
            number = label == 0 ? 0 : numberOf(label);
        }
        label = number;
    }
}

/// The offsets of the voxels that touch one, in raster order.
std::vector<Index3> neighbourOffsets(int connectivity);

}  // namespace voxkiln
