#pragma once

#include "core/base/job_control.h"
#include "core/device/context.h"

namespace voxkiln {

/// In bytes a second, each the best of a few tries.
struct DeviceSpeed {
    std::uint64_t arrayBytes = 0;  ///< what was moved each time
    double upload = 0;
    double copy = 0;  ///< from one array on the device to another, counting each byte once
    double download = 0;
};

/// Sends an array to the device, copies it there and fetches the copy. Throws DeviceError if that differs.
DeviceSpeed measureDeviceSpeed(Context& context, const JobControl& control);

}  // namespace voxkiln
