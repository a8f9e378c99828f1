#pragma once

#include "core/device/context.h"
#include "core/ops/engine/region.h"

namespace voxkiln {

/// The features of a box on the device: an array for each, `stride` voxels apart.
struct FeatureArrays {
    FeatureArrays(Context& context, const Box3& of, std::int64_t count);
    static std::uint64_t bytesFor(const Box3& box, std::int64_t count);

    Box3 box;
    std::int64_t stride;
    DeviceArray values;
};

/// What a classifier sees of one channel. At each scale: the Gaussian blur, the length of its gradient, its
/// Laplacian, the eigenvalues of its Hessian, and perhaps those of its structure tensor.
struct Features {
    static constexpr std::int64_t kMostScales = 8;

    Vector3 sigma{1, 1, 1};   ///< of the finest scale, in voxels; 0 leaves an axis out
    std::int64_t scales = 1;  ///< each twice as wide as the one before
    bool hasTexture = true;   ///< the structure tensor
    Index3 stackSize{1, 1, 1};

    std::int64_t count() const { return scales * (hasTexture ? 9 : 6); }
    /// Throws UsageError if the widest scale spans too many voxels.
    void check() const;
    Box3 inputBox(const Box3& box) const;
    /// Besides the input and the arrays.
    Scratch scratch(const Box3& box) const;
    /// Fills count() of the arrays, from `first` on. The first of those is NaN where the voxel is missing.
    void compute(Context& context, const Patch& input, const Region& region, const FeatureArrays& arrays,
                 std::int64_t first) const;
};

}  // namespace voxkiln
