#include "core/ops/store.h"

#include <utility>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"

namespace voxkiln {
namespace {

class VoxelsOnDevice final : public Source, public Sink {
public:
    VoxelsOnDevice(Context& context, DeviceArray array)
        : context_(context),
          info_(VolumeInfo::of({.space = array.size}, array.dtype)),
          array_(std::move(array)) {}

    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override { return "on the device"; }

    DeviceArray part(const Box3& box) const {
        if (box == array_.box()) {
            return array_;
        }
        DeviceArray copy = context_.memory().allocate(array_.dtype, box.size());
        context_.kernels().copy(array_, box, copy, {});
        return copy;
    }

    void place(const DeviceArray& voxels, const Box3& box) {
        if (box == array_.box()) {
            array_ = voxels;
            return;
        }
        // The array may also be another store's.
        if (array_.buffer.use_count() != 1) {
            const DeviceArray shared =
                std::exchange(array_, context_.memory().allocate(array_.dtype, array_.size));
            if (shared.buffer) {
                context_.kernels().copy(shared, shared.box(), array_, {});
            }
        }
        context_.kernels().copy(voxels, voxels.box(), array_, box.begin());
    }

    void write(Frame /*frame*/, const Box3& box, std::span<const std::byte> voxels) override {
        const DeviceArray array = context_.memory().allocate(array_.dtype, box.size());
        context_.transfers().upload(array, voxels);
        place(array, box);
    }

private:
    void readFrame(Frame /*frame*/, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        context_.transfers().download(part(box), out);
    }

    Context& context_;
    VolumeInfo info_;
    DeviceArray array_;
};

}  // namespace

Store Store::onDevice(Context& context, const DeviceArray& array, const Box3& box) {
    const auto voxels = std::make_shared<VoxelsOnDevice>(context, array);
    return {voxels, {}, box.begin(), voxels.get()};
}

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

bool Store::isOnDevice() const {
    return dynamic_cast<const VoxelsOnDevice*>(source.get()) != nullptr;
}

DeviceArray Store::load(Context& context, const Box3& box) const {
    if (const auto* held = dynamic_cast<const VoxelsOnDevice*>(source.get())) {
        return held->part(box.relativeTo(Box3::at(origin, {})));
    }
    DeviceArray array = context.memory().allocate(dtype(), box.size());
    context.transfers().upload(array, array.box()[kZ], [&](const Box3& piece, std::span<std::byte> out) {
        read(placedIn(piece, box), out);
    });
    return array;
}

void Store::save(Context& context, const DeviceArray& array, const Box3& box) const {
    if (auto* held = dynamic_cast<VoxelsOnDevice*>(sink)) {
        held->place(array, box.relativeTo(Box3::at(origin, {})));
        return;
    }
    context.transfers().download(array, [&](const Box3& piece, std::span<const std::byte> voxels) {
        write(placedIn(piece, box), voxels);
    });
}

}  // namespace voxkiln
