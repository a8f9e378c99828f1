#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// (input - dark) / (flat - dark) * mean(flat - dark). An axis of length 1 in `flat` or `dark` repeats. Where
/// `flat` is not above `dark`, only the dark is subtracted.
DeviceArray correctFlatField(Context& context, const DeviceArray& input, const DeviceArray& flat,
                             const DeviceArray& dark, const Output& output = {});

Operation flatFieldOperation();

}  // namespace voxkiln
