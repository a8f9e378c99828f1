#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

// As in SciPy, the maximum of each takes the reflected window, so that even sizes shift nothing.

DeviceArray opening(Context& context, const DeviceArray& input, const Index3& window,
                    const Border& border = {}, const Output& output = {});
DeviceArray closing(Context& context, const DeviceArray& input, const Index3& window,
                    const Border& border = {}, const Output& output = {});

enum class Background { Dark, Bright };

/// The input less its opening, or on a bright background its closing less the input. Unsigned integers keep
/// their type, and others give float32.
DeviceArray topHat(Context& context, const DeviceArray& input, const Index3& window,
                   Background background = Background::Dark, const Border& border = {},
                   const Output& output = {});

Operation openingOperation();
Operation closingOperation();
Operation topHatOperation();

}  // namespace voxkiln
