#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/device/device_choice.h"
#include "core/formats/open.h"

// Options that several commands share, as they were typed.

namespace voxkiln {

struct InputOptions {
    std::string file;
    std::optional<std::string> series;
    std::string axes;
    std::optional<std::string> spacing;
    std::optional<std::string> pages;
    std::vector<std::string> properties;
    bool allowOutsideFiles = false;
    bool allowGaps = false;
};

struct StepOptions {
    std::optional<std::string> pipeline;
    std::vector<std::string> steps;
    std::optional<std::string> dtype;
    bool allowCustomKernels = false;
};

struct ComputeOptions {
    std::optional<std::string> device;
    std::optional<std::string> memory;
    std::optional<std::string> storage;
};

OpenOptions openOptionsOf(const InputOptions& options);
std::shared_ptr<const Source> openInput(const InputOptions& options);

/// The devices that `option` (--device), the environment or the saved preference asks for.
DeviceChoice chooseDeviceFor(const DeviceList& list, const std::optional<std::string>& option);

}  // namespace voxkiln
