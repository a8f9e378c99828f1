#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "core/device/device_array.h"

namespace voxkiln {

struct OpenDevice;

/// Hands out device memory and keeps what comes back for reuse. Any thread may call it.
class MemoryPool {
public:
    /// While it lives, what this thread allocates is neither counted nor kept. For the small arrays of
    /// trials.
    class OutsideBudget {
    public:
        explicit OutsideBudget(bool isOutside = true);
        ~OutsideBudget();
        OutsideBudget(const OutsideBudget&) = delete;
        OutsideBudget& operator=(const OutsideBudget&) = delete;

    private:
        bool wasOutside_;
    };

    explicit MemoryPool(const OpenDevice& device);

    /// The voxels are not initialised. Throws OutOfMemory rather than pass the limit.
    DeviceArray allocate(DType dtype, const Index3& size);
    DeviceBuffer allocateBytes(std::uint64_t bytes);
    using BlockMaker = std::function<std::unique_ptr<DeviceBlock>()>;
    /// For Images: an idle block of this kind (format and size), or else a new one from `make`.
    DeviceBuffer allocateImage(std::uint64_t bytes, const std::string& kind, const BlockMaker& make);
    /// A small buffer for flags or counts, which does not count towards the limit.
    DeviceBuffer bufferHolding(std::span<const std::byte> content);
    /// The same for values that kernels only read. Recent ones are kept, so a repeat costs no transfer.
    DeviceBuffer table(std::span<const std::byte> content);
    template <class Values>
    DeviceBuffer tableOf(const Values& values) {
        return table(std::as_bytes(std::span(values)));
    }

    void setLimit(std::uint64_t bytes);
    /// Gives unused memory back to the driver.
    void trim();
    std::uint64_t bytesInUse() const;
    /// The most that was held, in use or not, since the limit was last lowered.
    std::uint64_t peakBytes() const;

private:
    DeviceBuffer take(std::uint64_t bytes, const std::string& imageKind, const BlockMaker& make);

    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace voxkiln
