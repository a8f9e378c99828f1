#include "core/device/context.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/device/images.h"
#include "core/device/kernel_runner.h"
#include "core/device/launch_log.h"
#include "core/device/memory_pool.h"
#include "core/device/opencl.h"
#include "core/device/proofs.h"
#include "core/device/quirks.h"
#include "core/device/transfers.h"

namespace voxkiln {
namespace {

// What the kernels for GPUs ask of a device.
constexpr std::uint64_t kGroupNeeded = 256;
constexpr std::uint64_t kLocalBytesNeeded = 32 << 10;

OpenDevice open(DeviceInfo info, const ContextOptions& options) {
    const cl::Device device = findDevice(info);
    const cl::Context context(device);
    const bool prefersVectors = options.treatAs.value_or(info.kind) == DeviceKind::Cpu ||
                                info.largestWorkGroup < kGroupNeeded ||
                                info.localMemoryBytes < kLocalBytesNeeded;
    const bool mapsBuffers = options.treatAs ? options.treatAs == DeviceKind::Cpu : info.sharesHostMemory;
    auto launches = std::make_shared<LaunchLog>(mayDropLaunches(info));
    return {
        std::move(info),    device, context, cl::CommandQueue(context, device), prefersVectors, mapsBuffers,
        std::move(launches)};
}

}  // namespace

void throwTranslated(const cl::Error& error) {
    const std::string where = std::string(error.what()) + ", OpenCL error " + std::to_string(error.err());
    switch (error.err()) {
        case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        case CL_OUT_OF_HOST_MEMORY:
        case CL_INVALID_BUFFER_SIZE:
            throw OutOfMemory("the device ran out of memory (" + where +
                              "); close other programs that use it, or set a lower memory limit");
        case CL_OUT_OF_RESOURCES:
        case CL_DEVICE_NOT_AVAILABLE:
        case CL_INVALID_COMMAND_QUEUE:
        case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
            throw DeviceError("the device stopped working or was reset (" + where +
                              "); try again, or choose another device");
        default:
            throw DeviceError("the OpenCL driver failed (" + where +
                              "); update it, or choose another device");
    }
}

struct Context::Parts {
    Parts(Context& whole, DeviceInfo info, const ContextOptions& options)
        : device(open(std::move(info), options)),
          memory(device),
          transfers(device),
          kernels(whole, device, options),
          images(device, memory, transfers, kernels, options.storage) {}

    OpenDevice device;
    MemoryPool memory;
    Transfers transfers;
    KernelRunner kernels;
    std::map<std::type_index, std::shared_ptr<void>> attachments;
    Images images;
    std::vector<std::string> told;
};

Context::Context(DeviceInfo device, const ContextOptions& options)
    : parts_(translatingErrors([&] { return std::make_unique<Parts>(*this, std::move(device), options); })) {}

Context::~Context() {
    // The status is of no use here: a lost device has nothing left to wait for.
    clFinish(parts_->device.compute());
}

const DeviceInfo& Context::device() const {
    return parts_->device.info;
}

bool Context::prefersVectors() const {
    return parts_->device.prefersVectors;
}

MemoryPool& Context::memory() {
    return parts_->memory;
}

Transfers& Context::transfers() {
    return parts_->transfers;
}

KernelRunner& Context::kernels() {
    return parts_->kernels;
}

const OpenDevice& Context::openDevice() const {
    return parts_->device;
}

std::shared_ptr<void>& Context::attachmentSlot(std::type_index type) {
    return parts_->attachments[type];
}

Images& Context::images() {
    return parts_->images;
}

void Context::tell(const std::string& notice) {
    parts_->told.push_back(notice);
}

std::vector<std::string> Context::told() const {
    return parts_->told;
}

std::vector<std::string> Context::concludeJob() {
    std::vector<std::string> notices = parts_->images.takeNotices();
    std::ranges::move(parts_->kernels.proofs().confirm(), std::back_inserter(notices));
    std::ranges::copy(std::exchange(parts_->told, {}), std::back_inserter(notices));
    return notices;
}

void Context::finish() {
    translatingErrors([&] {
        parts_->device.compute.finish();
        parts_->device.launches->requireNoneFailed();
    });
}

}  // namespace voxkiln
