#pragma once

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/volume/source.h"

namespace voxkiln {

/// Voxels of one frame: in the source's file, in RAM, in a temporary file or on the device. Boxes are in the
/// indices of the whole stack. Copies share the voxels.
struct Store {
    std::shared_ptr<const Source> source;
    Frame frame;
    Index3 origin{};       ///< where the source's first voxel lies
    Sink* sink = nullptr;  ///< the source's other side, if it can be written

    /// An array without a buffer gets one when it is first written.
    static Store onDevice(Context& context, const DeviceArray& array, const Box3& box);

    DType dtype() const { return source->info().dtype; }
    bool isOnDevice() const;
    void read(const Box3& box, std::span<std::byte> out) const;
    Volume read(const Box3& box) const;
    /// A box may be written again with other voxels.
    void write(const Box3& box, std::span<const std::byte> voxels) const;
    /// It may be the very array that the store holds, so change it only to save it again.
    DeviceArray load(Context& context, const Box3& box) const;
    void save(Context& context, const DeviceArray& array, const Box3& box) const;
};

/// `inner`, which is in the indices of an array that holds `outer`, in those of the stack.
Box3 placedIn(const Box3& inner, const Box3& outer);

}  // namespace voxkiln
