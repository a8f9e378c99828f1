#pragma once

#include <optional>
#include <vector>

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/ops/engine/grids.h"

namespace voxkiln {

/// One frame on the host. PSFs are small and are made once, so that is where they are worked on.
struct FloatStack {
    Index3 size{};
    std::vector<float> values;

    static FloatStack zeros(const Index3& size) { return {size, std::vector<float>(product(size))}; }
    /// `region` of the array, as float32.
    static FloatStack of(Context& context, const DeviceArray& array, const Box3& region);
    DeviceArray upload(Context& context) const;

    float& operator[](const Index3& index) { return values[offsetOf(index, size)]; }
    float operator[](const Index3& index) const { return values[offsetOf(index, size)]; }
    /// Whether the place lies between the first voxel and the last.
    bool covers(const Vector3& place) const;
    /// By Catmull-Rom splines, which do not widen a peak as linear interpolation does. Edges repeat.
    double sample(const Vector3& place) const;
    /// Of what rises above `level` in `box`, if anything does.
    std::optional<Vector3> centroidAbove(double level, const Box3& box) const;
    /// The full width in voxels, at half the value at `peak`. NaN if the edge comes first.
    double widthAtHalfMaximum(const Vector3& peak, Axis axis) const;
};

/// The weights of the samples at -1, 0, 1 and 2, for a place between 0 and 1.
std::array<double, 4> catmullRomWeights(double fraction);
/// The value that this share of `values` lies below. It reorders them.
double quantileOf(std::vector<float>& values, double share);

/// The voxels of a stack of this size that are at most `reach` from `index`.
inline Box3 boxAround(const Index3& index, const Index3& reach, const Index3& size) {
    return intersection(Box3::at(index, {1, 1, 1}).grown(reach, reach), Box3::of(size));
}

}  // namespace voxkiln
