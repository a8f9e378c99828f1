#pragma once

#include <cmath>

#include "core/device/device_array.h"
#include "core/volume/volume.h"

namespace voxkiln {

inline Vector3 toVector(const Index3& index) {
    return {static_cast<double>(index[kZ]), static_cast<double>(index[kY]), static_cast<double>(index[kX])};
}

inline Index3 rounded(const Vector3& vector) {
    return {std::llround(vector[kZ]), std::llround(vector[kY]), std::llround(vector[kX])};
}

/// The positions of voxels in an array that holds `box`.
inline std::vector<std::int64_t> offsetsIn(const Box3& box, std::span<const Index3> voxels) {
    std::vector<std::int64_t> offsets;
    for (const Index3& voxel : voxels) {
        offsets.push_back(offsetOf(Box3::at(voxel, {}).relativeTo(box).begin(), box.size()));
    }
    return offsets;
}

/// The blocks of `factor` voxels that `box` reaches into.
inline Box3 blocksOver(const Box3& box, const Index3& factor) {
    Box3 blocks;
    for (const Axis axis : kAxes) {
        blocks[axis] = {box[axis].begin / factor[axis], divideRoundingUp(box[axis].end, factor[axis])};
    }
    return blocks;
}

/// In voxels, for an array without gaps.
inline Index3 stridesOf(const Index3& size) {
    return {size[kY] * size[kX], size[kX], 1};
}

/// The same, for an array whose axes of length 1 repeat.
inline Index3 broadcastStrides(const Index3& size) {
    Index3 strides = stridesOf(size);
    for (const Axis axis : kAxes) {
        strides[axis] = size[axis] == 1 ? 0 : strides[axis];
    }
    return strides;
}

/// What `box` reads of such an array.
inline Box3 broadcastBox(Box3 box, const Index3& size) {
    for (const Axis axis : kAxes) {
        box[axis] = size[axis] == 1 ? Range{0, 1} : box[axis];
    }
    return box;
}

/// Gives `info` voxels that are `step` times as large. The first lies at the old index `first`.
inline void rescaleGrid(VolumeInfo& info, const Vector3& step, const Vector3& first) {
    for (const Axis axis : kAxes) {
        if (const auto spacing = info.spacing[axis]) {
            info.spacing[axis] = *spacing * step[axis];
        }
    }
    const Placement toOld = Placement::scaling(step, first);
    info.placement = info.placement.after(toOld);
    info.recorded = info.recorded.seenThrough(toOld);
}

/// The same, with the corner of the first voxel staying where it is.
inline void rescaleGrid(VolumeInfo& info, const Vector3& step) {
    rescaleGrid(info, step, {(step[kZ] - 1) / 2, (step[kY] - 1) / 2, (step[kX] - 1) / 2});
}

}  // namespace voxkiln
