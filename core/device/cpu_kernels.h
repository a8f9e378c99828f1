#pragma once

#include "core/device/context.h"

namespace voxkiln {

/// Whether a work-item may keep hundreds of KiB in private arrays, which are only a thread's stack on a CPU.
/// A GPU would set that aside for each of its threads. Oclgrind passes for both kinds.
inline bool hasLargeStacks(const Context& context) {
    const DeviceInfo& device = context.device();
    return context.prefersVectors() &&
           (device.kind == DeviceKind::Cpu || device.name.starts_with("Oclgrind"));
}

}  // namespace voxkiln
