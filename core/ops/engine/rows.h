#pragma once

#include <algorithm>
#include <bit>

#include "core/device/context.h"
#include "core/device/kernel_runner.h"

namespace voxkiln {

/// The group for kernels whose work-items lie along x and share nothing.
inline Index3 rowGroup(const Context& context) {
    return context.prefersVectors() ? Index3{1, 4, 1} : Index3{1, 4, 32};
}

/// Runs a kernel that visits every voxel of `size` with FOR_EACH_X.
inline void runOverRows(Context& context, KernelSpec spec, const Index3& size,
                        std::initializer_list<KernelArgument> arguments, double operationsPerVoxel = 20) {
    const std::int64_t run = context.prefersVectors() ? 1024 : 8;
    spec.group = rowGroup(context);
    spec.defines["ROW_RUN"] = std::to_string(run);
    const std::int64_t items = divideRoundingUp(size[kX], run * spec.group[kX]) * spec.group[kX];
    context.kernels().run(
        spec,
        {{size[kZ], size[kY], items}, operationsPerVoxel * static_cast<double>(std::min(run, size[kX]))},
        arguments);
}

/// Kernels take constants of any type as 64 bits.
inline std::uint64_t floatAsBits(double value) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

}  // namespace voxkiln
