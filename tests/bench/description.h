#pragma once

#include "core/device/device_info.h"
#include "tests/bench/workloads.h"

namespace voxkiln::bench {

/// JSON, from which the peers learn which device to take and what to compute.
std::string describe(const DeviceInfo& device, const std::vector<Workload>& rows);

}  // namespace voxkiln::bench
