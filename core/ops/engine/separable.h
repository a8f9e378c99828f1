#pragma once

#include "core/device/context.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"

namespace voxkiln {

enum class Fold {
    Weighted,  ///< in float32
    Sum,       ///< exact for integers
    Mean,      ///< exact for integers, up to the final rounding
    Minimum,
    Maximum,
};

/// A filter that is one pass along each axis: z, then y, then x. A NaN spreads to every window that holds it.
struct SeparableFilter {
    Fold fold = Fold::Weighted;
    Index3 window{1, 1, 1};
    std::array<std::vector<float>, 3> weights;  ///< for Weighted: one for each tap, from the lowest index
    Border border;
    bool reflected = false;  ///< see windowsOver

    static SeparableFilter weighted(std::array<std::vector<float>, 3> weights, const Border& border);

    bool copiesVoxels() const { return fold == Fold::Minimum || fold == Fold::Maximum; }
    DType resultType(DType input) const { return copiesVoxels() ? input : DType::Float32; }
    Scratch scratch(DType input, const Index3& inputSize, const Index3& resultSize) const;
};

/// The region may pass the array's edge.
DeviceArray applySeparable(Context& context, const DeviceArray& input, const SeparableFilter& filter,
                           const Output& output = {});

}  // namespace voxkiln
