#include "core/ops/markings/stroke.h"

#include <algorithm>
#include <cmath>

#include "core/ops/engine/grids.h"

namespace voxkiln {

Stroke::Stroke(const Marking& marking, const Placement& source, const Placement& grid)
    : path_(marking.points.size()), steps_(grid.steps()), radius_(marking.radius * source.steps()[kX]) {
    const Placement toGrid = grid.inverse().after(source);
    std::ranges::transform(marking.points, path_.begin(),
                           [&](const Index3& point) { return rounded(toGrid.apply(toVector(point))); });
    for (const Axis axis : kAxes) {
        const double voxels = std::min<double>(radius_ / steps_[axis] + 1e-9, kLongestAxis);
        reach_[axis] = axis == marking.plane ? 0 : static_cast<std::int64_t>(std::ceil(voxels));
    }
}

Box3 Stroke::bounds() const {
    Box3 all = around(path_.front());
    for (const Index3& voxel : path_) {
        all = hull(all, around(voxel));
    }
    return all;
}

bool Stroke::touches(const Index3& voxel, const Index3& from, const Index3& to) const {
    Vector3 offset{};
    Vector3 line{};
    double along = 0;
    double length = 0;
    Axis longest = kZ;
    for (const Axis axis : kAxes) {
        offset[axis] = static_cast<double>(voxel[axis] - from[axis]);
        line[axis] = static_cast<double>(to[axis] - from[axis]);
        along += offset[axis] * line[axis] * steps_[axis] * steps_[axis];
        length += line[axis] * line[axis] * steps_[axis] * steps_[axis];
        longest = std::abs(line[axis]) > std::abs(line[longest]) ? axis : longest;
    }
    const double nearest = length > 0 ? std::clamp(along / length, 0.0, 1.0) : 0;
    const double abreast = length > 0 ? std::clamp(offset[longest] / line[longest], 0.0, 1.0) : 0;
    double squaredDistance = 0;
    bool isOnLine = true;
    for (const Axis axis : kAxes) {
        squaredDistance += std::pow((offset[axis] - nearest * line[axis]) * steps_[axis], 2);
        isOnLine = isOnLine && std::abs(offset[axis] - abreast * line[axis]) <= 0.5;
    }
    return isOnLine || squaredDistance <= radius_ * radius_ * (1 + 1e-9);
}

bool Stroke::covers(const Index3& voxel) const {
    bool isCovered = false;
    forEachVoxel(Box3::at(voxel, {1, 1, 1}), [&](const Index3&) { isCovered = true; });
    return isCovered;
}

void Stroke::forEachVoxel(const Box3& within, const std::function<void(const Index3&)>& visit) const {
    for (std::size_t end = std::min<std::size_t>(path_.size() - 1, 1); end < path_.size(); ++end) {
        const Index3& from = path_[end > 0 ? end - 1 : 0];
        const Index3& to = path_[end];
        forEachVoxelOf(intersection(hull(around(from), around(to)), within), [&](const Index3& voxel) {
            if (touches(voxel, from, to)) {
                visit(voxel);
            }
        });
    }
}

}  // namespace voxkiln
