#pragma once

#include "core/ops/objects/tally.h"

namespace voxkiln {

/// Works out shapes for one voxel size. In a single plane, surfaces are perimeters and there are two axes.
class ShapeMeasures {
public:
    ShapeMeasures(const Vector3& step, const Index3& stackSize);

    bool isPlane() const { return flatAxis_.has_value(); }
    /// Of the ball or disc of the object's size.
    double diameter(const TalliedObject& object) const;
    /// By Crofton's formula, from how often lines in 13 directions leave the object.
    double surface(const TalliedObject& object) const;
    /// Sphericity or circularity: 1 for a ball or a disc.
    double roundness(const TalliedObject& object) const;
    /// Of the ellipsoid with the same second moments, the longest first.
    std::vector<double> axes(const TalliedObject& object) const;

private:
    Vector3 step_;
    std::optional<Axis> flatAxis_;
    std::array<double, 13> surfacePerExit_{};
};

}  // namespace voxkiln
