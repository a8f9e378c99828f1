#include "gui/model/layers/line_of_sight.h"

#include <algorithm>
#include <functional>

#include "core/ops/engine/grids.h"

namespace voxkiln {
namespace {

struct SightedVoxel {
    Vector3 position{};
    double value = 0;
};

/// From front to back.
std::vector<SightedVoxel> voxelsInSight(const LineOfSight& line, const Volume& volume) {
    const Placement toVolume = volume.info().placement.inverse().after(line.source);
    const Placement toSource = toVolume.inverse();
    const Index3& size = volume.info().shape.space;
    const Vector3 start = toVolume.apply(line.from);
    Vector3 step = toVolume.apply(line.to);
    std::ranges::transform(step, start, step.begin(), std::minus());
    // Half a voxel at a time along the axis that the line follows most closely.
    const Axis along = std::ranges::max(kAxes, {}, [&](Axis axis) { return std::abs(step[axis]); });
    std::vector<SightedVoxel> voxels;
    for (std::int64_t half = 0; half < 2 * size[along]; ++half) {
        const double depth =
            static_cast<double>(step[along] > 0 ? half : 2 * size[along] - 1 - half) / 2 - 0.25;
        Vector3 point{};
        for (const Axis axis : kAxes) {
            point[axis] = start[axis] + step[axis] * (depth - start[along]) / step[along];
        }
        if (const Index3 voxel = rounded(point); Box3::of(size).contains(Box3::at(voxel, {1, 1, 1}))) {
            voxels.push_back({toSource.apply(toVector(voxel)), volume.at({}, voxel)});
        }
    }
    return voxels;
}

}  // namespace

std::optional<Vector3> LineOfSight::firstObjectIn(const Volume& labels) const {
    const std::vector<SightedVoxel> voxels = voxelsInSight(*this, labels);
    const auto front =
        std::ranges::find_if(voxels, [](const SightedVoxel& voxel) { return voxel.value >= 1; });
    if (front == voxels.end()) {
        return {};
    }
    const auto back = std::find_if(front, voxels.end(),
                                   [&](const SightedVoxel& voxel) { return voxel.value != front->value; });
    return front[(back - front) / 2].position;
}

std::optional<Vector3> LineOfSight::brightestIn(const Volume& volume) const {
    std::vector<SightedVoxel> voxels = voxelsInSight(*this, volume);
    std::erase_if(voxels, [](const SightedVoxel& voxel) { return std::isnan(voxel.value); });
    const auto brightest = std::ranges::max_element(voxels, {}, &SightedVoxel::value);
    return brightest == voxels.end() ? std::nullopt : std::optional(brightest->position);
}

}  // namespace voxkiln
