#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/device/device_choice.h"
#include "core/ops/operation.h"
#include "core/volume/source.h"

// What --json prints. Scripts rely on these keys: add to them, but rename none.

namespace voxkiln {

std::string sourceJson(const Source& source);
std::string operationsJson(const std::vector<const Operation*>& operations);
/// `formats` has the image formats of each device.
std::string devicesJson(const DeviceList& list, const std::vector<std::vector<std::string>>& formats,
                        const std::optional<DeviceChoice>& choice);

}  // namespace voxkiln
