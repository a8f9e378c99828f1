#include "core/pipeline/same_grid.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/transform/resample.h"

namespace voxkiln {
namespace {

/// People round the voxel sizes that they type.
constexpr double kVoxelSizeTolerance = 0.01;

/// How `other` differs, or "".
std::string differenceInGrid(const VolumeInfo& own, const VolumeInfo& other, bool shareSource) {
    const bool areBothBare = own.isPlacedWithoutUnit && other.isPlacedWithoutUnit;
    const auto isComparable = [&](Axis axis) {
        return own.shape.space[axis] > 1 && other.shape.space[axis] > 1 &&
               (areBothBare || (own.spacing[axis] && other.spacing[axis]));
    };
    for (const Axis axis : kAxes) {
        const double ours = own.spacing[axis].value_or(own.placement.steps()[axis]);
        const double theirs = other.spacing[axis].value_or(other.placement.steps()[axis]);
        if (isComparable(axis) && std::abs(theirs / ours - 1) > kVoxelSizeTolerance) {
            return "has another voxel size: " + formatNumber(theirs, 4) + (areBothBare ? "" : " um") +
                   " along " + axisName(axis) + ", not " + formatNumber(ours, 4);
        }
    }
    // A single plane for a stack, such as a dark frame, belongs to the camera and not to a place.
    if (own.shape.space != other.shape.space || !(shareSource || (own.hasPlace() && other.hasPlace())) ||
        own.world.has_value() != other.world.has_value()) {
        return "";
    }
    const Placement toOwn = own.toWorld().inverse().after(other.toWorld());
    for (const Axis axis : kAxes) {
        if (isComparable(axis) && std::abs(toOwn.rows[axis][axis] - 1) > 2 * kVoxelSizeTolerance) {
            return "is mirrored or turned: its " + axisName(axis) + " axis has another direction";
        }
        if (isComparable(axis) && std::abs(toOwn.rows[axis][3]) > 0.5) {
            return "lies elsewhere: " + formatNumber(toOwn.rows[axis][3], 4) + " voxels further along " +
                   axisName(axis);
        }
    }
    return "";
}

}  // namespace

void requireSamePlace(const Node& own, const Node& other) {
    const bool shareSource = nodesBehind(own).front() == nodesBehind(other).front();
    if (const std::string difference = differenceInGrid(own.info, other.info, shareSource);
        !difference.empty()) {
        throw UsageError(quote(other.id) + " " + difference + "; put one on the other's voxels with a " +
                         resampleOperation().name + " step, or set align=index to pair them as they are");
    }
}

}  // namespace voxkiln
