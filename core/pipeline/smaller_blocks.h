#pragma once

#include <optional>

#include "core/device/device_info.h"
#include "core/pipeline/node_frame.h"

namespace voxkiln {

/// For a step whose blocks are too large: the setting, such as "block=32,64,64", of the largest that fit. It
/// is only proposed, because other blocks give other bits.
std::optional<std::string> blockThatFits(const NodeFrame& step, const DeviceInfo& device,
                                         std::uint64_t budget);

}  // namespace voxkiln
