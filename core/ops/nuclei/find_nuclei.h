#pragma once

#include "core/ops/objects/working_grid.h"

namespace voxkiln {

/// One frame, which starts at 0.
struct NucleiStack {
    WorkingGrid grid;
    Store voxels;
    Recorded recorded;

    /// The sweep's box, as if it were the whole stack.
    static NucleiStack of(const Sweep& sweep);
};

/// Nuclei on a grid of blocks, which is as coarse as their size allows.
struct FoundNuclei {
    Index3 factor{};
    Store labels;
    Store margins;              ///< above 0 inside an outline
    std::vector<double> sizes;  ///< in blocks
};

/// The largest blocks that leave so many across a nucleus.
Index3 blocksAcross(double count, const Vector3& diameter, const Index3& size);
/// Those that findNuclei takes.
Index3 blocksForNuclei(const Vector3& diameter, const Index3& size);
/// The voxels of a nucleus, as far as it fits into a stack of this size.
double voxelsOfNucleus(const Vector3& diameter, const Index3& size);
/// `axes` are those of planeAxes.
Store withoutHotPixels(const WorkingGrid& grid, const Store& voxels, const std::vector<Axis>& axes);

inline Vector3 operator*(double factor, const Vector3& lengths) {
    return {factor * lengths[kZ], factor * lengths[kY], factor * lengths[kX]};
}

/// Lengths in voxels, as lengths in blocks.
inline Vector3 operator/(Vector3 lengths, const Index3& factor) {
    for (const Axis axis : kAxes) {
        lengths[axis] /= static_cast<double>(factor[axis]);
    }
    return lengths;
}

/// `diameter` is in voxels. No gain or offset of the stack changes the result.
FoundNuclei findNuclei(const NucleiStack& stack, const Vector3& diameter);

}  // namespace voxkiln
