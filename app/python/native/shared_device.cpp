#include "app/python/native/shared_device.h"

#include "core/base/text.h"

namespace voxkiln::python {

SharedDevice::SharedDevice(DeviceInfo info, const std::optional<std::string>& memory)
    : info_(std::move(info)) {
    try {
        settings_ = loadPreferences(preferencesPath()).compute;
    } catch (const FileError&) {
        settings_ = {};  // the choice of device reports the damage
    }
    if (memory) {
        settings_.memory = parseBytes(*memory);
        if (settings_.memory.value_or(0) == 0) {
            throw UsageError("memory=" + quote(*memory) + " must be a size such as '256M' or '4G'");
        }
    }
}

SharedDevice::Turn::Turn(SharedDevice& device, const JobControl& control)
    : device_(device), lock_(device.mutex_, std::defer_lock) {
    while (!lock_.try_lock_for(std::chrono::milliseconds(50))) {
        control.throwIfCancelled();
    }
    if (!device.context_) {
        device.settings_.applyTo(device.context_.emplace(device.info_));
    }
}

Evaluator& SharedDevice::Turn::keptEvaluator() const {
    return device_.evaluator_ ? *device_.evaluator_ : device_.evaluator_.emplace(context(), budget());
}

}  // namespace voxkiln::python
