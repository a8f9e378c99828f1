#pragma once

#include <functional>
#include <span>

#include "core/device/device_array.h"

namespace voxkiln {

struct OpenDevice;

/// Moves voxels between host and device, through a small ring of pinned buffers that several threads fill or
/// drain. Several transfers may run at once, beside the kernels. Each returns when it is complete.
class Transfers {
public:
    /// Called from several threads at once, with a piece in the array's indices and exactly its voxels.
    using Fill = std::function<void(const Box3& piece, std::span<std::byte> voxels)>;
    using Drain = std::function<void(const Box3& piece, std::span<const std::byte> voxels)>;

    explicit Transfers(const OpenDevice& device);
    ~Transfers();
    Transfers(const Transfers&) = delete;
    Transfers& operator=(const Transfers&) = delete;

    void upload(const DeviceArray& to, const Range& planes, const Fill& fill);
    void download(const DeviceArray& from, const Drain& drain);

    void upload(const DeviceArray& to, std::span<const std::byte> voxels);
    void download(const DeviceArray& from, std::span<std::byte> voxels);
    /// Reads a small buffer once the kernels queued on it are done.
    void read(const DeviceBuffer& from, std::span<std::byte> out);

private:
    class Direction;
    const OpenDevice& device_;
    std::unique_ptr<Direction> up_;
    std::unique_ptr<Direction> down_;
};

}  // namespace voxkiln
