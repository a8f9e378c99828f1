#pragma once

#include "core/device/device_info.h"

// Where drivers depart from the specification.

namespace voxkiln {

/// Oclgrind's runtime has no locks, and crashes if two threads call it at once.
inline bool takesConcurrentCalls(const DeviceInfo& device) {
    return !device.name.starts_with("Oclgrind");
}

}  // namespace voxkiln
