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

/// Runs a kernel that has a work-item for each of `count` things.
inline void runOverItems(Context& context, KernelSpec spec, std::int64_t count, double operationsPerItem,
                         std::initializer_list<KernelArgument> arguments) {
    spec.group = {1, 1, 128};
    context.kernels().run(spec, {{1, 1, count}, operationsPerItem}, arguments);
}

/// Kernels take constants of any type as 64 bits.
inline std::uint64_t floatAsBits(double value) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

}  // namespace voxkiln
