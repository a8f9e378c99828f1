#include "core/device/transfers.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>
#include <utility>

#include "core/base/error.h"
#include "core/base/worker_pool.h"
#include "core/device/launch_log.h"
#include "core/device/opencl.h"
#include "core/device/quirks.h"
#include "core/volume/raw_layout.h"

namespace voxkiln {
namespace {

// One thread copies at a fraction of the bus's speed; eight nearly fill it.
constexpr unsigned kMostLanes = 8;
constexpr std::int64_t kSlotBytes = 4 << 20;
constexpr std::int64_t kSmallestUploadBytes = 512 << 10;
/// A large page: threads that write to the same new one all have to clear it.
constexpr std::int64_t kSmallestDownloadBytes = 2 << 20;

/// A part of a buffer, mapped into the host's address space for as long as this lives.
class Mapping {
public:
    Mapping(cl::CommandQueue queue, cl::Buffer buffer, cl_map_flags flags, std::size_t offset,
            std::size_t bytes)
        : queue_(std::move(queue)),
          buffer_(std::move(buffer)),
          data_(static_cast<std::byte*>(queue_.enqueueMapBuffer(buffer_, CL_TRUE, flags, offset, bytes))) {}
    ~Mapping() {
        if (data_ != nullptr) {
            clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
            clFinish(queue_());
        }
    }
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    std::byte* data() const { return data_; }
    /// Unlike the destructor, reports a failure.
    void unmap() {
        queue_.enqueueUnmapMemObject(buffer_, std::exchange(data_, nullptr));
        queue_.finish();
    }

private:
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    std::byte* data_;
};

/// A pinned buffer, taken from the idle ones or newly made, and given back at the end.
class Slot {
public:
    struct Idle {
        std::mutex mutex;
        std::list<Mapping> slots;
    };

    Slot(Idle& idle, const cl::Context& context, const cl::CommandQueue& queue) : idle_(idle) {
        std::unique_lock lock(idle_.mutex);
        if (!idle_.slots.empty()) {
            held_.splice(held_.begin(), idle_.slots, idle_.slots.begin());
            return;
        }
        lock.unlock();
        // Drivers pin the memory behind a mapped buffer of this kind, and then transfer it by DMA.
        const cl::Buffer pinned(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, kSlotBytes);
        held_.emplace_back(queue, pinned, CL_MAP_READ | CL_MAP_WRITE, 0, kSlotBytes);
    }
    ~Slot() {
        const std::lock_guard lock(idle_.mutex);
        idle_.slots.splice(idle_.slots.begin(), held_);
    }
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;

    std::byte* data() const { return held_.front().data(); }

private:
    Idle& idle_;
    std::list<Mapping> held_;
};

void requireSize(const DeviceArray& array, std::size_t bytes) {
    if (bytes != array.bytes()) {
        throw UsageError("the host array does not match the device array of " + formatSize(array.size));
    }
}

std::size_t byteOffset(const DeviceArray& array, const Box3& piece) {
    return offsetOf(piece.begin(), array.size) * byteSize(array.dtype);
}

}  // namespace

class Transfers::Direction {
public:
    Direction(const OpenDevice& device, bool toDevice)
        : device_(device),
          toDevice_(toDevice),
          queue_(device.context, device.device),
          workers_(takesConcurrentCalls(device.info)
                       ? std::clamp(std::thread::hardware_concurrency(), 1U, kMostLanes)
                       : 1) {}

    void transfer(const DeviceArray& array, const Box3& box, const Fill& visit) {
        const auto voxelBytes = static_cast<std::int64_t>(byteSize(array.dtype));
        const std::int64_t share = box.voxels() * voxelBytes / static_cast<std::int64_t>(workers_.lanes());
        const std::int64_t smallest = toDevice_ ? kSmallestUploadBytes : kSmallestDownloadBytes;
        const std::vector<Box3> pieces =
            splitIntoRuns(box, std::clamp(share, smallest, kSlotBytes) / voxelBytes);
        array.buffer->waitUntilIdle();
        if (!toDevice_) {
            device_.launches->requireNoneFailed();
        }
        if (device_.mapsBuffers) {
            const std::size_t start = byteOffset(array, box);
            Mapping mapping(queue_, array.buffer->buffer(),
                            toDevice_ ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ, start,
                            box.voxels() * voxelBytes);
            workers_.forEach(pieces.size(), [&](std::size_t item, std::size_t /*lane*/) {
                const Box3& piece = pieces[item];
                visit(piece, {mapping.data() + (byteOffset(array, piece) - start),
                              static_cast<std::size_t>(piece.voxels() * voxelBytes)});
            });
            mapping.unmap();
        } else {
            workers_.forEach(pieces.size(), [&](std::size_t item, std::size_t /*lane*/) {
                const Slot slot(idle_, device_.context, queue_);
                stage(array, pieces[item], slot.data(), visit);
            });
        }
    }

private:
    void stage(const DeviceArray& array, const Box3& piece, std::byte* pinned, const Fill& visit) {
        const std::size_t bytes = piece.voxels() * byteSize(array.dtype);
        const cl::Buffer& buffer = array.buffer->buffer();
        // A blocking call would keep other lanes out of the queue.
        cl::Event done;
        if (toDevice_) {
            visit(piece, {pinned, bytes});
            queue_.enqueueWriteBuffer(buffer, CL_FALSE, byteOffset(array, piece), bytes, pinned, nullptr,
                                      &done);
            done.wait();
        } else {
            queue_.enqueueReadBuffer(buffer, CL_FALSE, byteOffset(array, piece), bytes, pinned, nullptr,
                                     &done);
            done.wait();
            visit(piece, {pinned, bytes});
        }
    }

    const OpenDevice& device_;
    bool toDevice_;
    cl::CommandQueue queue_;
    WorkerPool workers_;
    Slot::Idle idle_;
};

Transfers::Transfers(const OpenDevice& device)
    : device_(device),
      up_(std::make_unique<Direction>(device, true)),
      down_(std::make_unique<Direction>(device, false)) {}

Transfers::~Transfers() = default;

void Transfers::upload(const DeviceArray& to, const Range& planes, const Fill& fill) {
    Box3 box = to.box();
    box[kZ] = planes;
    if (!box.empty()) {
        translatingErrors([&] { up_->transfer(to, box, fill); });
    }
}

void Transfers::download(const DeviceArray& from, const Drain& drain) {
    translatingErrors([&] { down_->transfer(from, from.box(), drain); });
}

void Transfers::upload(const DeviceArray& to, std::span<const std::byte> voxels) {
    requireSize(to, voxels.size());
    upload(to, to.box()[kZ], [&](const Box3& piece, std::span<std::byte> out) {
        std::memcpy(out.data(), &voxels[byteOffset(to, piece)], out.size());
    });
}

void Transfers::download(const DeviceArray& from, std::span<std::byte> voxels) {
    requireSize(from, voxels.size());
    download(from, [&](const Box3& piece, std::span<const std::byte> in) {
        std::memcpy(&voxels[byteOffset(from, piece)], in.data(), in.size());
    });
}

void Transfers::read(const DeviceBuffer& from, std::span<std::byte> out) {
    translatingErrors([&] {
        device_.compute.enqueueReadBuffer(from->buffer(), CL_TRUE, 0, out.size(), out.data());
        device_.launches->requireNoneFailed();
    });
}

}  // namespace voxkiln
