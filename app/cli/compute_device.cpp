#include "app/cli/compute_device.h"

#include "core/base/platform_heap.h"
#include "core/base/text.h"

namespace voxkiln {

ComputeDevice::ComputeDevice(const ComputeOptions& options) : device_(options.device) {
    try {
        settings_ = loadPreferences(preferencesPath()).compute;
    } catch (const FileError& error) {
        // It is an error only if the choice of device needs them.
        preferencesProblem_ = std::string("The defaults are used, because ") + error.what() + ".";
    }
    if (options.memory) {
        settings_.memory = parseBytes(*options.memory);
        if (settings_.memory.value_or(0) == 0) {
            throw UsageError("--memory " + quote(*options.memory) + " must be a size such as 256M or 4G");
        }
    }
    if (constexpr std::uint64_t kSmallLimit = 256 << 20;
        settings_.memory.value_or(kSmallLimit) < kSmallLimit) {
        keepNoFreedBlocks();
    }
    readCaches_.emplace(settings_.readCacheBytes());
    if (options.storage) {
        const std::optional<Storage> storage = parseStorage(lowercase(trim(*options.storage)));
        if (!storage) {
            throw UsageError("--storage " + quote(*options.storage) + " must be auto, buffer or image");
        }
        settings_.storage = *storage;
    }
}

DeviceChoice ComputeDevice::choose(ConsoleJob& job) const {
    DeviceChoice choice = chooseDeviceFor(discoverDevices(), device_);
    job.tell({choice.notice, preferencesProblem_});
    return choice;
}

Evaluator& ComputeDevice::open(ConsoleJob& job) {
    return (team_ ? *team_ : team_.emplace(choose(job).all(), settings_)).evaluator();
}

void ComputeDevice::tellTally(ConsoleJob& job) const {
    if (team_) {
        job.tell(team_->tally());
    }
}

Context& ComputeDevice::openContext(ConsoleJob& job) {
    if (!context_) {
        settings_.applyTo(context_.emplace(choose(job).device));
    }
    return *context_;
}

}  // namespace voxkiln
