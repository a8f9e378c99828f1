#pragma once

#include "core/device/device_array.h"
#include "core/pipeline/evaluator.h"

// Steps on stacks that are on the device and stay there. Nothing is tiled, so no budget applies.

namespace voxkiln {

class SourceOnDevice : public Source {
public:
    virtual const DeviceArray& arrayOf(Frame frame) const = 0;
};

/// Whether every step behind `node` can take its inputs as they lie on the device.
bool runsResident(const Node& node);

/// All frames of such a node, each step as one tile. Other sources than a SourceOnDevice are uploaded.
std::vector<DeviceArray> computeResident(Context& context, const Node& node, const JobControl& control,
                                         std::vector<std::string>& notices);

}  // namespace voxkiln
