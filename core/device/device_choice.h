#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/device/device_info.h"

namespace voxkiln {

/// Everything that has a say in which device is used, strongest first.
struct DeviceWishes {
    std::optional<std::string> option;        ///< --device: numbers, with commas between
    std::optional<std::string> environment;   ///< VOXKILN_DEVICE: the same
    std::optional<std::string> preference;    ///< a DeviceInfo::id
    std::optional<std::string> gputoolsFile;  ///< the text of ~/.gputools
    /// Looks up gputools_id_platform, gputools_id_device and gputools_use_gpu.
    std::function<std::optional<std::string>(const std::string&)> gputoolsVariable;
    /// Ids of devices that join the chosen one, unless `option` or `environment` decides.
    std::vector<std::string> morePreferred;
    std::string gputoolsProblem;  ///< why ~/.gputools could not be read

    /// Reads the environment and ~/.gputools, and leaves `option` and the preferences to the caller.
    static DeviceWishes fromSystem();
};

struct DeviceChoice {
    DeviceInfo device;
    std::string decidedBy;           ///< such as "--device" or "the best GPU"
    std::string notice;              ///< set if a saved device is gone, or a setting was passed over
    std::vector<DeviceInfo> others;  ///< that take tiles of exports beside `device`

    /// `device`, and then the others.
    std::vector<DeviceInfo> all() const;
};

/// Throws DeviceError if nothing is usable, and UsageError if a wish names a device that does not exist.
DeviceChoice chooseDevice(const DeviceList& list, const DeviceWishes& wishes);

}  // namespace voxkiln
