#include "core/formats/mrc/cell.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/formats/stack_note.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

constexpr double kAngstromsPerMicrometre = 1e4;
constexpr double kRadiansPerDegree = std::numbers::pi / 180;

/// The cell's edges as vectors in z, y, x: the first lies along x, and the second in the plane of x and y.
std::array<Vector3, 3> cellEdges(const std::array<float, 3>& angles) {
    const auto cosine = [&](int index) {
        return angles.at(index) == 90 ? 0 : std::cos(angles.at(index) * kRadiansPerDegree);
    };
    const double sine = std::sqrt(1 - cosine(2) * cosine(2));
    const double y = (cosine(0) - cosine(1) * cosine(2)) / sine;
    const double height = std::sqrt(1 - cosine(1) * cosine(1) - y * y);
    if (!(height > 1e-3)) {
        return {{{0, 0, 1}, {0, 1, 0}, {1, 0, 0}}};  // many files leave the angles at 0
    }
    return {{{0, 0, 1}, {0, sine, cosine(2)}, {height, y, cosine(1)}}};
}

}  // namespace

int MrcCell::cellAxisOf(Axis axis) const {
    return std::ranges::is_permutation(axisOrder, MrcCell{}.axisOrder) ? axisOrder.at(kX - axis) - 1
                                                                       : kX - axis;
}

Direction MrcCell::direction() const {
    const std::array<Vector3, 3> edges = cellEdges(angles);
    Direction result{};
    for (const Axis row : kAxes) {
        for (const Axis column : kAxes) {
            result[row][column] = edges.at(cellAxisOf(column))[row];
        }
    }
    return result;
}

bool MrcCell::hasDirection(const Direction& wanted) const {
    return isSamePlace(World::at({}, direction()).fromSource, World::at({}, wanted).fromSource);
}

MrcCell MrcCell::of(const VolumeInfo& info) {
    const Placement toWorld = info.toWorld();
    const Direction wanted = toWorld.direction();
    MrcCell cell;
    MrcCell tried;
    for (bool isNew = true; isNew; isNew = std::ranges::next_permutation(tried.axisOrder).found) {
        for (const Axis opposite : kAxes) {
            double cosine = 0;
            for (const Vector3& row : wanted) {
                cosine += row.at((opposite + 1) % 3) * row.at((opposite + 2) % 3);
            }
            tried.angles.at(tried.cellAxisOf(opposite)) =
                static_cast<float>(std::acos(cosine) / kRadiansPerDegree);
        }
        cell = tried.hasDirection(wanted) ? tried : cell;
    }
    for (const Axis axis : kAxes) {
        const int along = cell.cellAxisOf(axis);
        cell.samples.at(along) = static_cast<std::int32_t>(info.shape.space[axis]);
        cell.lengths.at(along) = static_cast<float>(info.spacing[axis].value_or(0) * cell.samples.at(along) *
                                                    kAngstromsPerMicrometre);
        if (!isWrittenWithoutUnit(info)) {
            cell.origin.at(kX - axis) = static_cast<float>(toWorld.rows[axis][3] * kAngstromsPerMicrometre);
        }
    }
    return cell;
}

ArrayPlace MrcCell::place() const {
    ArrayPlace place{.unit = "um", .holdsAnyPlace = false};
    Vector3 corner{};
    Vector3 offset{};
    for (const Axis axis : kAxes) {
        const int along = cellAxisOf(axis);
        const double step = lengths.at(along) / static_cast<double>(samples.at(along));
        place.steps[axis] = toMicrometres(tidyNumber(step, 7), "angstrom");
        corner[axis] = decimalOf(origin.at(kX - axis)) / kAngstromsPerMicrometre;
        offset[axis] = place.steps[axis].value_or(0) * start.at(kX - axis);
    }
    // Programs use one or the other. Where a file has both, ChimeraX and IMP go by the origin.
    const Placement own =
        Placement::scaling(Placement::of(place.steps).steps(), corner == Vector3{} ? offset : Vector3{});
    place.toWorld = World::at(corner, direction()).fromSource.after(own);
    return place;
}

}  // namespace voxkiln
