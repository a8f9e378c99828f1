#pragma once

#include <limits>

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

struct ObjectFilter {
    enum class Border { Keep, Remove, RemoveAtSides };

    double leastVoxels = 0;
    double mostVoxels = std::numeric_limits<double>::infinity();
    Border border = Border::Keep;
    bool renumber = true;  ///< from 1, in the order of the old labels
};

/// `labels` as uint32, with 0 in place of the objects that fail the filter.
DeviceArray filterObjects(Context& context, const DeviceArray& labels, const ObjectFilter& filter,
                          const Output& output = {});

Operation filterObjectsOperation();

}  // namespace voxkiln
