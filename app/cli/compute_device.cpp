#include "app/cli/compute_device.h"

#include "core/base/text.h"

namespace voxkiln {
namespace {

ComputeSettings savedComputeSettings() {
    try {
        return loadPreferences(preferencesPath()).compute;
    } catch (const FileError&) {
        return {};  // the choice of device reports the damage
    }
}

}  // namespace

ComputeDevice::ComputeDevice(const ComputeOptions& options)
    : device_(options.device), settings_(savedComputeSettings()) {
    if (options.memory) {
        settings_.memory = parseBytes(*options.memory);
        if (settings_.memory.value_or(0) == 0) {
            throw UsageError("--memory " + quote(*options.memory) + " must be a size such as 256M or 4G");
        }
    }
    if (options.storage) {
        const std::optional<Storage> storage = parseStorage(lowercase(trim(*options.storage)));
        if (!storage) {
            throw UsageError("--storage " + quote(*options.storage) + " must be auto, buffer or image");
        }
        settings_.storage = *storage;
    }
}

Evaluator& ComputeDevice::open(ConsoleJob& job) {
    Context& context = openContext(job);
    return evaluator_.emplace(context, budgetFor(context));
}

Context& ComputeDevice::openContext(ConsoleJob& job) {
    const DeviceChoice choice = chooseDeviceFor(discoverDevices(), device_);
    job.tell({choice.notice});
    Context& context = context_.emplace(choice.device);
    settings_.applyTo(context);
    return context;
}

}  // namespace voxkiln
