#include "app/python/native/resident.h"

#include "core/device/transfers.h"

namespace voxkiln::python {

Volume ResidentSource::download(const JobControl& control) const {
    const SharedDevice::Turn turn(*device_, control);
    Volume volume(info_);
    std::size_t offset = 0;
    for (const DeviceArray& frame : frames_) {
        control.throwIfCancelled();
        turn.context().transfers().download(frame, volume.bytes().subspan(offset, frame.bytes()));
        offset += frame.bytes();
    }
    return volume;
}

void ResidentSource::readFrame(Frame /*frame*/, const Box3& /*box*/, int /*level*/,
                               std::span<std::byte> /*out*/) const {
    throw UsageError("an array on a device cannot be read by box; call its get() first");
}

}  // namespace voxkiln::python
