#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <typeindex>

#include "core/device/device_info.h"
#include "core/device/storage.h"

namespace voxkiln {

class Images;
class KernelRunner;
class MemoryPool;
class Transfers;
struct OpenDevice;

struct ContextOptions {
    /// Where compiled kernels and the verdicts on them are kept between runs. Unset means the user's cache
    /// folder; empty means nowhere.
    std::optional<std::filesystem::path> programCache;
    /// Use this kind of device's kernel variants and transfers, so that a CPU can test those meant for GPUs.
    std::optional<DeviceKind> treatAs;
    Storage storage = Storage::Auto;
    /// The programs used last stay loaded, at about 1 MiB each on PoCL. The others are loaded again.
    std::size_t loadedPrograms = 128;
    /// Every kernel is tried again, whatever earlier runs have found.
    bool triesAnew = false;
    /// A variant that takes longer to compile gives way to the next.
    std::chrono::duration<double> compilePatience = std::chrono::seconds(20);
};

/// An open device, with its queues, memory and compiled programs. One thread at a time may use it; a second
/// job that must run alongside opens a second Context.
class Context {
public:
    explicit Context(DeviceInfo device, const ContextOptions& options = {});
    ~Context();
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    const DeviceInfo& device() const;
    /// Whether kernels should use wide vectors and no local memory.
    bool prefersVectors() const;
    MemoryPool& memory();
    Transfers& transfers();
    KernelRunner& kernels();
    Images& images();
    /// A sentence for concludeJob, about something that shows only in the voxels.
    void tell(const std::string& notice);
    /// What has been told since the last job was concluded.
    std::vector<std::string> told() const;
    /// What the user should know of how a job has run, a sentence each. Call it once the job has succeeded.
    std::vector<std::string> concludeJob();
    /// Waits for all queued work.
    void finish();

    /// For a library that queues kernels of its own.
    const OpenDevice& openDevice() const;
    /// What a higher layer keeps for as long as the device is open. It is made from this Context on first
    /// use.
    template <class Kept>
    Kept& attachment() {
        std::shared_ptr<void>& slot = attachmentSlot(typeid(Kept));
        if (!slot) {
            slot = std::make_shared<Kept>(*this);
        }
        return *static_cast<Kept*>(slot.get());
    }

private:
    std::shared_ptr<void>& attachmentSlot(std::type_index type);

    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace voxkiln
