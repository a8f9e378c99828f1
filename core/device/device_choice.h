#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/device/device_info.h"

namespace voxkiln {

/// Everything that has a say in which device is used, strongest first.
struct DeviceWishes {
    std::optional<std::string> option;        ///< --device: a number
    std::optional<std::string> environment;   ///< VOXKILN_DEVICE: a number
    std::optional<std::string> preference;    ///< a DeviceInfo::id
    std::optional<std::string> gputoolsFile;  ///< the text of ~/.gputools
    /// Looks up gputools_id_platform, gputools_id_device and gputools_use_gpu.
    std::function<std::optional<std::string>(const std::string&)> gputoolsVariable;

    /// Reads the environment and ~/.gputools, and leaves `option` and `preference` to the caller.
    static DeviceWishes fromSystem();
};

struct DeviceChoice {
    DeviceInfo device;
    std::string decidedBy;  ///< such as "--device" or "the best GPU"
    std::string notice;     ///< set if the saved device is gone and another was taken
};

/// Throws DeviceError if nothing is usable, and UsageError if a wish names a device that does not exist.
DeviceChoice chooseDevice(const DeviceList& list, const DeviceWishes& wishes);

}  // namespace voxkiln
