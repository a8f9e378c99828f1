#pragma once

// Private to the device and fft layers: the OpenCL bindings take seconds to compile.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <memory>
#include <mutex>

#include "core/device/device_info.h"

namespace voxkiln {

/// Throws OutOfMemory or DeviceError.
[[noreturn]] void throwTranslated(const cl::Error& error);

template <class Function>
decltype(auto) translatingErrors(Function&& function) {
    try {
        return function();
    } catch (const cl::Error& error) {
        throwTranslated(error);
    }
}

cl::Device findDevice(const DeviceInfo& info);

class LaunchLog;

/// What the parts of a Context share.
struct OpenDevice {
    DeviceInfo info;
    cl::Device device;
    cl::Context context;
    cl::CommandQueue compute;
    bool prefersVectors = false;
    bool mapsBuffers = false;  ///< the host can work in a buffer without a copy
    std::shared_ptr<LaunchLog> launches;
};

/// Device memory and the last command queued on it, which a transfer on another queue must wait for.
class DeviceBlock {
public:
    /// An image is held as a buffer too: kernels take either by its handle.
    DeviceBlock(cl::Buffer buffer, std::uint64_t bytes, std::string imageKind = {})
        : buffer_(std::move(buffer)), bytes_(bytes), imageKind_(std::move(imageKind)) {}

    const cl::Buffer& buffer() const { return buffer_; }
    std::uint64_t bytes() const { return bytes_; }
    const std::string& imageKind() const { return imageKind_; }

    void markUse(const cl::Event& event) {
        const std::lock_guard lock(mutex_);
        lastUse_ = event;
    }

    void waitUntilIdle() {
        cl::Event event;
        {
            const std::lock_guard lock(mutex_);
            event = lastUse_;
        }
        if (event() != nullptr) {
            event.wait();
        }
    }

private:
    cl::Buffer buffer_;
    std::uint64_t bytes_;
    std::string imageKind_;
    std::mutex mutex_;
    cl::Event lastUse_;
};

}  // namespace voxkiln
