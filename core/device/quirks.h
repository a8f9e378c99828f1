#pragma once

#include "core/base/text.h"
#include "core/device/device_info.h"

// Where drivers depart from the specification.

namespace voxkiln {

inline bool isPocl(const DeviceInfo& device) {
    return lowercase(device.openclVersion).find("pocl") != std::string::npos;
}

inline bool isOclgrind(const DeviceInfo& device) {
    return device.name.starts_with("Oclgrind");
}

/// Oclgrind's runtime has no locks, and crashes if two threads call it at once.
inline bool takesConcurrentCalls(const DeviceInfo& device) {
    return !isOclgrind(device);
}

}  // namespace voxkiln
