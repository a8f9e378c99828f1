#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

struct PerlinNoise {
    Vector3 scale{10, 10, 10};  ///< voxels from one lattice point to the next; 0 keeps an axis at its shift
    Vector3 shift{};            ///< in lattice cells
    std::uint32_t seed = 0;
    bool isFlat = false;  ///< takes the gradients for a single plane
};

/// 0 to 255, shuffled in the same way on every system.
std::array<std::int32_t, 256> perlinPermutation(std::uint32_t seed);
/// `box` of the endless noise. The output's region is not used.
DeviceArray perlin(Context& context, const PerlinNoise& noise, const Box3& box, const Output& output = {});

Operation perlinOperation();

}  // namespace voxkiln
