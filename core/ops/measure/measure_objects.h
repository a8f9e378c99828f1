#pragma once

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/ops/operation.h"
#include "core/volume/table.h"

namespace voxkiln {

/// A row for each label other than 0, with the columns of docs/segmenting.md.
Table measureObjects(Context& context, const DeviceArray& labels, const Spacing& spacing = {},
                     const DeviceArray* intensities = nullptr);

Operation measureObjectsOperation();

}  // namespace voxkiln
