#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

struct Watershed {
    const DeviceArray* mask = nullptr;  ///< only voxels that are not 0 in it get a label
    int connectivity = 1;
    bool invert = false;  ///< floods the highest voxels first
};

/// Grows the labels of `seeds` over `heights`, from low to high, as uint32.
DeviceArray watershed(Context& context, const DeviceArray& heights, const DeviceArray& seeds,
                      const Watershed& settings = {}, const Output& output = {});

Operation watershedOperation();

}  // namespace voxkiln
