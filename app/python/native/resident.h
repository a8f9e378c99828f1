#pragma once

#include "app/python/native/array_source.h"
#include "app/python/native/shared_device.h"
#include "core/pipeline/source_on_device.h"

namespace voxkiln::python {

/// A stack that stays on a device, which it keeps open. Its voxels never change.
class ResidentSource final : public SourceOnDevice {
public:
    /// `frames` are in storage order.
    ResidentSource(std::shared_ptr<SharedDevice> device, VolumeInfo info, std::vector<DeviceArray> frames)
        : device_(std::move(device)), info_(std::move(info)), frames_(std::move(frames)) {}

    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override { return identity_; }
    const DeviceArray& arrayOf(Frame frame) const override {
        return frames_.at(frame.t * info_.shape.c + frame.c);
    }
    Volume download(const JobControl& control) const;

private:
    /// Throws, because only download() waits for its turn on the device.
    void readFrame(Frame frame, const Box3& box, int level, std::span<std::byte> out) const override;

    std::shared_ptr<SharedDevice> device_;
    VolumeInfo info_;
    std::vector<DeviceArray> frames_;
    std::string identity_ = freshIdentity();
};

}  // namespace voxkiln::python
