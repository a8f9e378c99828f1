#pragma once

#include "core/device/context.h"

namespace voxkiln::bench {

/// The rows that no filter can beat: a copy on the device, and the bus in each direction.
void registerFloors(Context& context, std::int64_t shrink);

}  // namespace voxkiln::bench
