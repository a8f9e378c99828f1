#pragma once

#include <atomic>
#include <future>
#include <unordered_map>

#include "core/device/kernel_runner.h"
#include "core/device/opencl.h"

namespace voxkiln {

/// Compiled kernels, in memory and on disk. The disk key holds the source, the device and its driver.
class ProgramCache {
public:
    ProgramCache(const OpenDevice& device, std::filesystem::path folder, std::size_t mostLoaded)
        : device_(device), folder_(std::move(folder)), mostLoaded_(mostLoaded) {}

    /// Throws DeviceError, with the compiler's log, if the kernel does not build.
    cl::Kernel get(const KernelSpec& spec);
    bool isReady(const KernelSpec& spec) const;
    /// Does nothing while another kernel builds, so that a slider drag does not start one for each value.
    void buildInBackground(const KernelSpec& spec);

    std::int64_t compiled() const { return compiled_; }
    std::int64_t loadedFromDisk() const { return loadedFromDisk_; }
    std::int64_t awaited() const { return awaited_; }

private:
    struct Loaded {
        std::shared_future<cl::Kernel> kernel;
        std::int64_t lastUse = 0;
    };

    /// The entry of this key, which is empty if it is new.
    std::shared_future<cl::Kernel>& use(const std::string& key);
    std::string preamble(const KernelSpec& spec) const;
    cl::Kernel build(const KernelSpec& spec);
    std::optional<cl::Program> load(const std::filesystem::path& path) const;
    cl::Program compile(const KernelSpec& spec, const std::string& source) const;

    const OpenDevice& device_;
    std::filesystem::path folder_;
    std::size_t mostLoaded_;
    std::int64_t uses_ = 0;
    std::atomic<std::int64_t> compiled_ = 0;
    std::atomic<std::int64_t> loadedFromDisk_ = 0;
    std::int64_t awaited_ = 0;
    // Last, because their destructors wait for a build that uses the members above.
    std::unordered_map<std::string, Loaded> kernels_;
    std::shared_future<cl::Kernel> background_;
};

}  // namespace voxkiln
