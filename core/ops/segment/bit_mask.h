#pragma once

#include "core/device/context.h"
#include "core/device/kernel_runner.h"

namespace voxkiln {

/// The size of an array's mask, in the words of kernels/label/pack.cl.
inline Index3 wordsOf(const Index3& size) {
    return {size[kZ], size[kY], divideRoundingUp(size[kX], 32)};
}

/// A bit for each voxel that is not 0. `runs`, if given, gets the number of runs that start in each word.
DeviceBuffer packBits(Context& context, const DeviceArray& input, const DeviceBuffer& runs = {});

}  // namespace voxkiln
