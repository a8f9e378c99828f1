#include "core/device/memory_pool.h"

#include <list>
#include <new>
#include <unordered_map>
#include <utility>

#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/device/opencl.h"

namespace voxkiln {
namespace {

constexpr std::size_t kMostTables = 512;
constexpr std::size_t kLargestKeptTable = 256 << 10;
/// Beyond this many, idle blocks are more likely left from other jobs than about to be used.
constexpr std::size_t kMostIdleBlocks = 32;
constexpr std::size_t kLargePage = 2 << 20;

thread_local bool isOutsideBudget = false;

void CL_CALLBACK freeLargePages(cl_mem /*buffer*/, void* memory) {
    operator delete (memory, std::align_val_t{kLargePage});
}

/// A CPU's driver takes small pages, and to fault those in takes longer than most filters.
cl::Buffer bufferInLargePages(const cl::Context& context, std::size_t bytes) {
    void* memory = operator new (bytes, std::align_val_t{kLargePage}, std::nothrow);
    if (memory == nullptr) {
        throw cl::Error(CL_OUT_OF_HOST_MEMORY, "operator new");
    }
    try {
        adviseLargePages(memory, bytes);
        cl::Buffer buffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, memory);
        buffer.setDestructorCallback(freeLargePages, memory);
        return buffer;
    } catch (const cl::Error&) {
        freeLargePages(nullptr, memory);
        return {context, CL_MEM_READ_WRITE, bytes};  // Wine has no callbacks
    }
}

}  // namespace

struct MemoryPool::State {
    cl::Context context;
    cl_mem_flags flags = CL_MEM_READ_WRITE;
    std::uint64_t largestAllocation = 0;
    bool isCpu = false;

    std::mutex mutex;
    std::uint64_t limit = 0;
    std::uint64_t held = 0;
    std::uint64_t inUse = 0;
    std::uint64_t peak = 0;
    std::list<std::unique_ptr<DeviceBlock>> idle;  ///< oldest first
    std::unordered_map<std::string, DeviceBuffer> tables;

    std::unique_ptr<DeviceBlock> takeIdle(std::uint64_t bytes, const std::string& imageKind) {
        const auto fits = [&](const auto& block) {
            return block->bytes() >= bytes && block->bytes() <= bytes + bytes / 4 &&
                   block->imageKind() == imageKind;
        };
        auto chosen = idle.end();
        for (auto block = idle.begin(); block != idle.end(); ++block) {
            if (fits(*block) && (chosen == idle.end() || (*block)->bytes() < (*chosen)->bytes())) {
                chosen = block;
            }
        }
        if (chosen == idle.end()) {
            return nullptr;
        }
        std::unique_ptr<DeviceBlock> block = std::move(*chosen);
        idle.erase(chosen);
        return block;
    }

    void releaseUntilHolding(std::uint64_t bytes) {
        while (!idle.empty() && (held > bytes || idle.size() > kMostIdleBlocks)) {
            const std::unique_ptr<DeviceBlock> block = std::move(idle.front());
            idle.pop_front();
            held -= block->bytes();
            // The driver frees it only once queued kernels are done with it.
            block->waitUntilIdle();
        }
    }

    std::unique_ptr<DeviceBlock> create(std::uint64_t bytes, const BlockMaker& make) {
        if (bytes > largestAllocation) {
            throw OutOfMemory("an array of " + formatBytes(bytes) + " is needed, but the device allows " +
                              formatBytes(largestAllocation) + " at most");
        }
        if (inUse + bytes > limit) {
            throw OutOfMemory(formatBytes(inUse + bytes) + " of device memory are needed, but " +
                              formatBytes(limit) + " are available");
        }
        releaseUntilHolding(limit - bytes);
        auto block = make();
        held += bytes;
        peak = std::max(peak, held);
        return block;
    }
};

MemoryPool::OutsideBudget::OutsideBudget(bool isOutside)
    : wasOutside_(std::exchange(isOutsideBudget, isOutside)) {}

MemoryPool::OutsideBudget::~OutsideBudget() {
    isOutsideBudget = wasOutside_;
}

MemoryPool::MemoryPool(const OpenDevice& device) : state_(std::make_shared<State>()) {
    state_->context = device.context;
    if (device.mapsBuffers && device.info.kind != DeviceKind::Cpu) {
        state_->flags |= CL_MEM_ALLOC_HOST_PTR;  // or an integrated GPU copies on every map
    }
    state_->isCpu = device.info.kind == DeviceKind::Cpu;
    state_->largestAllocation = device.info.largestAllocation;
    state_->limit = device.info.memoryBytes;
}

DeviceArray MemoryPool::allocate(DType dtype, const Index3& size) {
    if (Box3::of(size).empty()) {
        throw UsageError("an array of size " + formatSize(size) + " has no voxels");
    }
    if (size[kY] * size[kX] > kLargestDevicePlane) {
        throw OutOfMemory("a plane of " + formatSize(size) + " is too large for one device array");
    }
    return {allocateBytes(product(size) * byteSize(dtype)), dtype, size};
}

DeviceBuffer MemoryPool::allocateBytes(std::uint64_t bytes) {
    return take(bytes, {}, [&] {
        return std::make_unique<DeviceBlock>(state_->isCpu && bytes >= kLargePage
                                                 ? bufferInLargePages(state_->context, bytes)
                                                 : cl::Buffer(state_->context, state_->flags, bytes),
                                             bytes);
    });
}

DeviceBuffer MemoryPool::allocateImage(std::uint64_t bytes, const std::string& kind, const BlockMaker& make) {
    return take(bytes, kind, make);
}

DeviceBuffer MemoryPool::take(std::uint64_t bytes, const std::string& imageKind, const BlockMaker& make) {
    if (isOutsideBudget) {
        return translatingErrors(make);
    }
    std::unique_ptr<DeviceBlock> block;
    {
        const std::lock_guard lock(state_->mutex);
        block = state_->takeIdle(bytes, imageKind);
        if (!block) {
            block = translatingErrors([&] { return state_->create(bytes, make); });
        }
        state_->inUse += block->bytes();
    }
    return {block.release(), [state = state_](DeviceBlock* returned) {
                const std::lock_guard lock(state->mutex);
                state->inUse -= returned->bytes();
                state->idle.emplace_back(returned);
            }};
}

DeviceBuffer MemoryPool::bufferHolding(std::span<const std::byte> content) {
    return translatingErrors([&] {
        // OpenCL takes a pointer to mutable memory, but with this flag only reads it.
        const cl::Buffer buffer(state_->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, content.size(),
                                const_cast<std::byte*>(content.data()));
        return std::make_shared<DeviceBlock>(buffer, content.size());
    });
}

DeviceBuffer MemoryPool::table(std::span<const std::byte> content) {
    if (content.size() > kLargestKeptTable) {
        return bufferHolding(content);
    }
    const std::lock_guard lock(state_->mutex);
    if (state_->tables.size() >= kMostTables) {
        state_->tables.clear();
    }
    DeviceBuffer& table = state_->tables[{reinterpret_cast<const char*>(content.data()), content.size()}];
    if (!table) {
        table = bufferHolding(content);
    }
    return table;
}

void MemoryPool::setLimit(std::uint64_t bytes) {
    const std::lock_guard lock(state_->mutex);
    if (bytes < std::exchange(state_->limit, bytes)) {
        translatingErrors([&] { state_->releaseUntilHolding(bytes); });
        state_->peak = state_->held;
    }
}

void MemoryPool::trim() {
    const std::lock_guard lock(state_->mutex);
    translatingErrors([&] { state_->releaseUntilHolding(0); });
}

std::uint64_t MemoryPool::bytesInUse() const {
    const std::lock_guard lock(state_->mutex);
    return state_->inUse;
}

std::uint64_t MemoryPool::peakBytes() const {
    const std::lock_guard lock(state_->mutex);
    return state_->peak;
}

}  // namespace voxkiln
