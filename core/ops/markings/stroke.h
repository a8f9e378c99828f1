#pragma once

#include <functional>

#include "core/ops/markings/marking.h"

namespace voxkiln {

/// The path of a round brush, on the voxels of a stack that was made from the source. The brush is round in
/// the specimen, whatever the voxels are.
class Stroke {
public:
    Stroke(const Marking& marking, const Placement& source, const Placement& grid);

    /// The voxel that a point of the marking lies in.
    const Index3& voxel(std::size_t point) const { return path_.at(point); }
    /// It may pass the edge of the stack.
    Box3 bounds() const;
    /// Some are visited more than once. Even the thinnest brush leaves a line without gaps.
    void forEachVoxel(const Box3& within, const std::function<void(const Index3&)>& visit) const;
    bool covers(const Index3& voxel) const;

private:
    Box3 around(const Index3& voxel) const { return Box3::at(voxel, {1, 1, 1}).grown(reach_, reach_); }
    bool touches(const Index3& voxel, const Index3& from, const Index3& to) const;

    std::vector<Index3> path_;
    Vector3 steps_;
    double radius_;  ///< in the unit of `steps_`
    Index3 reach_{};
};

}  // namespace voxkiln
