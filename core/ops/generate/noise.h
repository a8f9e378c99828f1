#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

/// Which random numbers to take. They depend on nothing else, so tiles agree.
struct NoiseStream {
    std::uint32_t seed = 0;
    std::uint32_t frame = 0;
    Index3 origin{};  ///< where the array lies in its stack
};

// `means` is float32, and gives the result its size.
DeviceArray gaussianNoise(Context& context, const DeviceArray& means, double sigma, const NoiseStream& stream,
                          const Output& output = {});
/// A mean below 0 counts as 0.
DeviceArray poissonNoise(Context& context, const DeviceArray& means, const NoiseStream& stream,
                         const Output& output = {});

Operation gaussianNoiseOperation();
Operation poissonNoiseOperation();

}  // namespace voxkiln
