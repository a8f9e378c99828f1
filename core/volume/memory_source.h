#pragma once

#include "core/volume/source.h"

namespace voxkiln {

/// Reads from a Volume, whose voxels must not change while the source is in use.
class MemorySource final : public Source {
public:
    explicit MemorySource(Volume volume);

    const VolumeInfo& info() const override { return volume_.info(); }
    std::string identity() const override { return identity_; }

private:
    void readFrame(Frame frame, const Box3& box, int level, std::span<std::byte> out) const override;

    Volume volume_;
    std::string identity_;
};

/// Writes into a Volume, whose voxels it shares with the caller.
class MemorySink final : public Sink {
public:
    explicit MemorySink(Volume volume) : volume_(std::move(volume)) {}

    void write(Frame frame, const Box3& box, std::span<const std::byte> voxels) override;

private:
    Volume volume_;
};

}  // namespace voxkiln
