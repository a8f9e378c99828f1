#pragma once

#include "core/device/device_array.h"
#include "core/volume/source.h"

namespace voxkiln {

/// A stack whose frames lie on the device that computes. The evaluator takes them as they are, and reads
/// nothing.
class SourceOnDevice : public Source {
public:
    virtual const DeviceArray& arrayOf(Frame frame) const = 0;
};

}  // namespace voxkiln
