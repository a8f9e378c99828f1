#include "core/formats/array/array_place.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/formats/stack_note.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

Placement scaledTidily(Placement placement, double factor) {
    for (auto& row : placement.rows) {
        std::ranges::for_each(row, [&](double& number) { number = tidyNumber(number * factor); });
    }
    return placement;
}

/// `own` gives the steps along the axes that `stated` lacks.
Placement withAllAxes(Placement stated, const Placement& own) {
    for (const Axis axis : kAxes) {
        if (std::ranges::all_of(stated.rows, [&](const auto& row) { return row[axis] == 0; })) {
            stated.rows[axis][axis] = own.rows[axis][axis];
        }
    }
    return stated;
}

/// Another program may have moved the stack, and left the note as it was.
bool agreesWithNotedPlace(const Placement& stated, bool holdsAnyPlace, const VolumeInfo& noted) {
    const Placement toWorld = noted.toWorld();
    const World world = World::at(stated.apply({}), (holdsAnyPlace ? stated : toWorld).direction());
    return isSamePlace(toWorld, world.fromSource.after(Placement::scaling(toWorld.steps()))) ||
           (!holdsAnyPlace && noted.isPlacedWithoutUnit);
}

}  // namespace

ArrayPlace ArrayPlace::of(const VolumeInfo& info, bool (*canName)(const std::string& unit)) {
    if (isWrittenWithoutUnit(info) || info.spacing == Spacing{}) {
        const Vector3 steps = info.placement.steps();
        return {scaledTidily(info.toWorld(), 1), {steps[kZ], steps[kY], steps[kX]}};
    }
    const std::string own = info.world ? info.world->fileUnit : "";
    ArrayPlace place{.unit = micrometresPer(own) && (canName == nullptr || canName(own)) ? own : "um"};
    const double factor = 1 / micrometresPer(place.unit).value_or(1);
    place.toWorld = scaledTidily(info.toWorld(), factor);
    for (const Axis axis : kAxes) {
        if (const std::optional<double> step = info.spacing[axis]) {
            place.steps[axis] = factor == 1 ? *step : tidyNumber(*step * factor);
        }
    }
    return place;
}

void ArrayPlace::addTo(FileContents& contents, std::string_view stackNote) const {
    const std::optional<double> factor = micrometresPer(unit);
    for (const Axis axis : kAxes) {
        (factor ? contents.spacing : contents.spacingWithoutUnit)[axis] =
            toMicrometres(steps[axis], factor ? unit : "um");
    }
    const Placement own = contents.describe().placement;
    Placement stated = withAllAxes(scaledTidily(toWorld, factor.value_or(1)), own);
    const bool isDamaged = !isUsablePlacement(stated);
    if (isDamaged) {
        contents.notices.emplace_back("The file's origin or direction is damaged, and is left out.");
        stated = own;
    }
    // Every export of ours has an origin, and ITK gives any image steps of 1, so those say nothing.
    const bool isPlain = stated == Placement::scaling(stated.steps());
    if (!factor && isPlain && own == Placement()) {
        contents.spacingWithoutUnit = {};
    } else if (!isPlain || factor.value_or(1) != 1 ||
               (isStated && !isDamaged && contents.provenance.empty())) {
        if (!factor && contents.spacingWithoutUnit == Spacing{}) {
            contents.spacingWithoutUnit = {stated.steps()[kZ], stated.steps()[kY], stated.steps()[kX]};
        }
        contents.placeAt(stated).fileUnit = factor.value_or(1) != 1 ? validUtf8(unit) : "";
    }
    const std::optional<World> world = contents.world;
    applyStackNote(stackNote, contents);
    if (contents.world != world && !agreesWithNotedPlace(stated, holdsAnyPlace, contents.describe())) {
        contents.world = world;
    }
}

VolumeInfo withUnitStepsWhereUnknown(VolumeInfo info) {
    const Vector3 steps = info.toWorld().steps();
    const Vector3 own = info.placement.steps();
    Vector3 factors{1, 1, 1};
    for (const Axis axis : kAxes) {
        // Where the two differ, the file had a number of its own.
        if (info.spacing != Spacing{} && !info.spacing[axis] &&
            std::abs(steps[axis] / own[axis] - 1) < 1e-9) {
            factors[axis] = 1 / steps[axis];
        }
    }
    info.placement = Placement::scaling(factors).after(info.placement);
    return info;
}

ArrayAxes ArrayAxes::of(const VolumeInfo& info, const ArrayPlace& place) {
    const auto& rows = place.toWorld.rows;
    const bool liesFlat = rows[kZ][kY] == 0 && rows[kZ][kX] == 0 && rows[kZ][3] == 0 && rows[kY][kZ] == 0 &&
                          rows[kX][kZ] == 0 && rows[kZ][kZ] > 0;
    const bool hasDepthStep =
        info.spacing[kZ] ||
        (info.isPlacedWithoutUnit && place.steps[kZ] != std::max(place.steps[kY], place.steps[kX]));
    const std::size_t count = info.shape.t > 1                                        ? 4
                              : info.shape.space[kZ] > 1 || hasDepthStep || !liesFlat ? 3
                                                                                      : 2;
    ArrayAxes axes;
    for (const Axis axis : {kX, kY, kZ}) {
        axes.sizes.push_back(info.shape.space[axis]);
        axes.vectors.push_back({rows[kX][axis], rows[kY][axis], rows[kZ][axis], 0});
        axes.origin.push_back(rows[axis][3]);
    }
    axes.sizes.push_back(info.shape.t);
    axes.vectors.push_back({0, 0, 0, info.timing.interval.value_or(1)});
    axes.origin.push_back(info.timing.secondsAt(0));
    axes.sizes.resize(count);
    axes.vectors.resize(count);
    axes.origin.resize(count);
    for (std::vector<double>& vector : axes.vectors) {
        vector.resize(count);
    }
    return axes;
}

Placement ArrayAxes::toWorld(const std::string& letters) const {
    Placement placement = Placement::scaling({});
    for (const Axis row : kAxes) {
        const std::size_t component = letters.find("ZYX"[row]);
        if (component >= origin.size()) {
            continue;
        }
        placement.rows[row][3] = origin[component];
        for (const Axis column : kAxes) {
            if (const std::size_t axis = letters.find("ZYX"[column]); axis < vectors.size()) {
                placement.rows[row][column] = vectors[axis].at(component);
            }
        }
    }
    return placement;
}

Timing arrayTiming(std::optional<double> step, std::optional<double> start, std::string_view unit) {
    const std::optional<double> interval = toSeconds(step, unit);
    return interval > 0.0 ? Timing{.interval = interval, .start = toSeconds(start, unit).value_or(0)}
                          : Timing{};
}

double tidyNumber(double number, int digits) {
    return parseNumber(formatNumber(number, digits)).value_or(number) + 0.0;
}

double decimalOf(float number) {
    for (int digits = 6; digits < 9 && std::isnormal(number); ++digits) {
        if (const double decimal = tidyNumber(number, digits);
            std::abs(decimal) < 1e38 && static_cast<float>(decimal) == number) {
            return decimal;
        }
    }
    return number;
}

}  // namespace voxkiln
