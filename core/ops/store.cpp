#include "core/ops/store.h"

#include "core/device/memory_pool.h"
#include "core/device/transfers.h"

namespace voxkiln {

Box3 placedIn(const Box3& inner, const Box3& outer) {
    const Index3 by = outer.begin();
    return inner.relativeTo(Box3::at({-by[kZ], -by[kY], -by[kX]}, {}));
}

void Store::read(const Box3& box, std::span<std::byte> out) const {
    source->read(Box::in(frame, box.relativeTo(Box3::at(origin, {}))), out);
}

Volume Store::read(const Box3& box) const {
    Volume voxels(VolumeInfo::of({.space = box.size()}, dtype()));
    read(box, voxels.bytes());
    return voxels;
}

void Store::write(const Box3& box, std::span<const std::byte> voxels) const {
    sink->write(frame, box.relativeTo(Box3::at(origin, {})), voxels);
}

DeviceArray Store::load(Context& context, const Box3& box) const {
    DeviceArray array = context.memory().allocate(dtype(), box.size());
    context.transfers().upload(array, array.box()[kZ], [&](const Box3& piece, std::span<std::byte> out) {
        read(placedIn(piece, box), out);
    });
    return array;
}

void Store::save(Context& context, const DeviceArray& array, const Box3& box) const {
    context.transfers().download(array, [&](const Box3& piece, std::span<const std::byte> voxels) {
        write(placedIn(piece, box), voxels);
    });
}

}  // namespace voxkiln
