#pragma once

#include "core/base/platform.h"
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

/// Building a program is then quick, and says nothing of how long its first launch will take.
inline bool compilesAtFirstLaunch(const DeviceInfo& device) {
    return isPocl(device);
}

/// Whether a long compilation is safer in another process. NVIDIA's compiler has given no cause for that, and
/// opening its device once more would add a fifth to a first run.
inline bool compilesBestInHelper(const DeviceInfo& device) {
    return !compilesAtFirstLaunch(device) && !isOclgrind(device) && !device.vendor.starts_with("NVIDIA");
}

/// Mesa's driver for the CPU used to end all loops of a work-item after 65535 turns, without a word. Mesa 25
/// no longer does.
inline bool cutsLoopsShort(const DeviceInfo& device) {
    return device.name.starts_with("llvmpipe") &&
           parseInteger(split(device.driverVersion, '.').front()).value_or(0) < 25;
}

/// Whether commands may go on after a launch that has failed. A GPU's driver gives up the queue instead, and
/// watching each launch there would slow a step of many short ones by a third.
inline bool mayDropLaunches(const DeviceInfo& device) {
    return device.kind == DeviceKind::Cpu || isPocl(device) || device.name.starts_with("llvmpipe");
}

/// Windows offers OpenCL on top of Direct3D for every card, beside its maker's driver and far slower.
inline bool isTranslationLayer(const DeviceInfo& device) {
    return device.id.starts_with("OpenCLOn12");
}

/// All that decides which code a driver makes of a source.
inline std::string compilerIdentity(const DeviceInfo& device) {
    std::string identity = join({device.id, device.driverVersion, device.openclVersion}, "\n");
    for (const char* variable :
         {"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD", "POCL_WORK_GROUP_SPECIALIZATION",
          "POCL_MAX_WORK_GROUP_SIZE", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND",
          "RUSTICL_FEATURES"}) {
        identity += "\n" + environmentVariable(variable).value_or("");
    }
    return identity;
}

/// Oclgrind's runtime has no locks, and crashes if two threads call it at once.
inline bool takesConcurrentCalls(const DeviceInfo& device) {
    return !isOclgrind(device);
}

}  // namespace voxkiln
