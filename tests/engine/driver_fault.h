#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/device/context.h"

namespace voxkiln::testing {

/// Makes the OpenCL driver fail for as long as it lives. The program defines some of OpenCL's functions
/// itself, so the calls of VkFFT and clFFT fail too.
class DriverFault {
public:
    enum class Kind {
        /// Of a buffer or an image, or of a command, which is when some drivers first find room for a buffer.
        OneAllocation,
        AllAllocations,
        /// Every command and every wait fails.
        LostDevice,
        /// Kernels are accepted and never run, which only a wait reveals.
        SilentlyLostDevice,
        OneBuild,
    };

    /// The first `spared` calls that could fail do not. Other contexts are not affected.
    DriverFault(const Context& context, Kind kind, std::int64_t spared);
    ~DriverFault();
    DriverFault(const DriverFault&) = delete;
    DriverFault& operator=(const DriverFault&) = delete;

    static bool hasStruck();
    /// References to buffers and images that the process has taken from the driver and not given back.
    static std::int64_t memoryReferences();
};

/// Makes the driver mistreat one kernel, on every context, for as long as it lives.
class PlantedKernel {
public:
    enum class Kind {
        Miscompiled,  ///< `from` in its source becomes `to`
        DoesNothing,
        IsRefused,  ///< at its launch
        /// Its launch is accepted and ends in an error, and the commands after it run as if nothing had
        /// happened.
        IsDropped,
        BuildsForEver,  ///< until this goes
    };

    PlantedKernel(std::string name, Kind kind, std::string from = {}, std::string to = {});
    ~PlantedKernel();
    PlantedKernel(const PlantedKernel&) = delete;
    PlantedKernel& operator=(const PlantedKernel&) = delete;

    /// How often each kernel has been launched since the last call.
    static std::map<std::string, int> takeLaunches();
};

}  // namespace voxkiln::testing
