#pragma once

#include "core/ops/sweep.h"

// No flood passes from one connected object of a mask into another, so a stack that is too large to flood at
// once can go object by object, with the same result.

namespace voxkiln {

/// Gets the box around some objects: float32 heights, and uint32 labels that are kOutsideFlood around them.
using ObjectFlood = std::function<void(Volume& heights, Volume& labels)>;

/// Lets `floodSome` change the `labels` of each object of `mask`. `share` is its part of the sweep's work.
/// Throws DoesNotFit for an object whose box takes too much RAM.
void floodEachObject(const Sweep& sweep, const Store& mask, int connectivity, const Store& heights,
                     const Store& labels, const ObjectFlood& floodSome, double share);

}  // namespace voxkiln
