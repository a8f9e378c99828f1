#pragma once

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/volume/volume.h"

// Voxels and short lists on their way between the device and the host.

namespace voxkiln {

Volume downloaded(Context& context, const DeviceArray& array);
DeviceArray uploaded(Context& context, const Volume& volume);

template <class Values>
DeviceBuffer bufferOf(Context& context, const Values& values) {
    return context.memory().bufferHolding(std::as_bytes(std::span(values)));
}

/// The first ones.
template <class Value>
std::vector<Value> valuesIn(Context& context, const DeviceBuffer& buffer, std::size_t count) {
    std::vector<Value> values(count);
    if (count > 0) {
        context.transfers().read(buffer, std::as_writable_bytes(std::span(values)));
    }
    return values;
}

/// An int that a kernel has set or counted.
inline std::int32_t readInt(Context& context, const DeviceBuffer& buffer) {
    return valuesIn<std::int32_t>(context, buffer, 1).front();
}

inline DeviceBuffer zeroInt(Context& context) {
    return bufferOf(context, std::array<std::int32_t, 1>{});
}

/// The voxels at these offsets.
std::vector<double> voxelsAt(Context& context, const DeviceArray& array,
                             const std::vector<std::int64_t>& offsets);

/// As uint32. Throws UsageError for a voxel that is no label.
DeviceArray asLabels(Context& context, const DeviceArray& array);

}  // namespace voxkiln
