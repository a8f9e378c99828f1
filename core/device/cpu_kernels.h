#pragma once

#include "core/device/context.h"
#include "core/device/quirks.h"

namespace voxkiln {

/// Whether a work-item may keep hundreds of KiB in private arrays, which are only a thread's stack on a CPU.
/// A GPU would set that aside for each of its threads, and so may a CPU driver that vectorises across
/// work-items. So only PoCL passes, and Oclgrind for both kinds.
inline bool hasLargeStacks(const Context& context) {
    const DeviceInfo& device = context.device();
    return context.prefersVectors() &&
           ((device.kind == DeviceKind::Cpu && isPocl(device)) || isOclgrind(device));
}

}  // namespace voxkiln
