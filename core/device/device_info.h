#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace voxkiln {

enum class DeviceKind { Gpu, Cpu, Other };
/// "GPU", "CPU" or "accelerator".
std::string deviceKindName(DeviceKind kind);

struct PlatformInfo {
    std::string name;
    std::string vendor;
    std::string version;
};

struct DeviceInfo {
    int number = 0;    ///< counts across all platforms; what --device takes
    int platform = 0;  ///< index into DeviceList::platforms
    int indexInPlatform = 0;
    std::string id;  ///< names the device in preferences, where a number would go stale
    std::string name;
    std::string vendor;
    std::string driverVersion;
    std::string openclVersion;
    DeviceKind kind = DeviceKind::Other;
    std::string unusableBecause;  ///< empty if we can run on it

    std::uint64_t memoryBytes = 0;
    std::uint64_t largestAllocation = 0;
    std::uint64_t localMemoryBytes = 0;
    std::uint64_t largestWorkGroup = 0;
    std::uint32_t computeUnits = 0;
    std::uint32_t clockMHz = 0;
    bool sharesHostMemory = false;
    bool hasDoubles = false;
    bool hasImages = false;
    std::uint64_t largestImage3d = 0;  ///< the shortest of the three limits on a side
};

struct DeviceList {
    std::vector<PlatformInfo> platforms;
    std::vector<DeviceInfo> devices;
};

/// Every platform and device. Empty, and no error, where OpenCL has no driver.
DeviceList discoverDevices();

/// The formats of the device's readable 3D images, such as "R float". Opens the device, so it can take a
/// second.
std::vector<std::string> imageFormats(const DeviceInfo& device);

/// What to install when there is no usable device, in one line.
std::string missingDriverAdvice();

}  // namespace voxkiln
