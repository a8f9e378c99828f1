#include "core/formats/acquisition/stated_grid.h"

#include <algorithm>
#include <cmath>

#include "core/formats/json.h"
#include "core/formats/stack_note.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// In the note, the standard fields as we wrote them. A turned stack's cannot be told from its place.
constexpr const char* kNotedGrid = "stated_grid";

Placement placementOfGrid(const StatedGrid& grid) {
    Placement placement;
    for (const Axis axis : kAxes) {
        placement.rows[axis][axis] = grid.axes[axis].step.value_or(1);
        placement.rows[axis][3] = grid.axes[axis].origin;
    }
    return placement;
}

bool isNotedGrid(const JsonValue& noted, const StatedGrid& grid) {
    try {
        return isSamePlace({noted.get<decltype(Placement::rows)>()}, placementOfGrid(grid));
    } catch (const JsonValue::exception&) {
        return false;
    }
}

}  // namespace

StatedGrid::Along StatedGrid::Along::in(std::string_view unit, std::optional<double> step,
                                        std::optional<double> origin) {
    const bool isLength = micrometresPer(unit).has_value();
    const std::string_view scale = isLength ? unit : "um";
    const std::optional<double> size = toMicrometres(step, scale);
    return {size && step < 0 ? -*size : size, positionInMicrometres(origin, scale).value_or(0), isLength};
}

StatedGrid StatedGrid::of(const VolumeInfo& info) {
    const Vector3 steps = info.placement.steps();
    StatedGrid grid;
    for (const Axis axis : kAxes) {
        // A stack that a step has turned is shown upright, around the same middle.
        double fromSource = info.placement.rows[axis][3];
        for (const Axis column : kAxes) {
            const double turn = info.placement.rows[axis][column] - (column == axis ? steps[axis] : 0);
            fromSource += turn * static_cast<double>(info.shape.space[column] - 1) / 2;
        }
        const double source = info.world ? info.world->fromSource.rows[axis][3] : 0;
        if (info.spacing[axis]) {
            grid.axes[axis] = {info.spacing[axis], source + fromSource, true};
        } else if (info.isPlacedWithoutUnit) {
            grid.axes[axis] = {steps[axis], source + fromSource, false};
        } else {
            grid.axes[axis].origin = fromSource / steps[axis];  // in voxels
        }
    }
    return grid;
}

void StatedGrid::addTo(FileContents& contents) const {
    const bool hasUnit = std::ranges::any_of(
        axes, [](const Along& along) { return along.isInMicrometres && (along.step || along.origin != 0); });
    const bool saysNothing = placementOfGrid(*this) == Placement();
    World world;
    for (const Axis axis : kAxes) {
        const Along& along = axes[axis];
        const std::optional<double> size = along.step ? std::optional(std::abs(*along.step)) : std::nullopt;
        contents.spacing[axis] = along.isInMicrometres ? size : std::nullopt;
        contents.spacingWithoutUnit[axis] =
            hasUnit || saysNothing ? std::nullopt : std::optional(size.value_or(1));
        // One frame of reference cannot mix micrometres with other numbers.
        world.fromSource.rows[axis][3] = along.isInMicrometres == hasUnit ? along.origin + 0.0 : 0;
        world.fromSource.rows[axis][axis] = along.step.value_or(1) < 0 ? -1 : 1;
    }
    contents.world = world == World() ? std::nullopt : std::optional(world);
}

std::string StatedGrid::noteFor(const VolumeInfo& info) const {
    JsonValue note = parseJson(formatStackNote(info));
    if (!note.is_object()) {
        return {};
    }
    note[kNotedGrid] = placementOfGrid(*this).rows;
    return formatJson(note);
}

void StatedGrid::applyNote(std::string_view note, FileContents& contents) const {
    if (note.empty() || note.size() > kLargestStackNote) {
        return;
    }
    const std::optional<World> world = contents.world;
    const Spacing spacingWithoutUnit = contents.spacingWithoutUnit;
    const bool isUnchanged = isNotedGrid(memberOf(parseJson(note), kNotedGrid), *this);
    const bool hadTiming = contents.timing.isKnown();
    if (isUnchanged) {
        contents.world.reset();
        contents.spacingWithoutUnit = {};
    }
    applyStackNote(note, contents);
    if (!isUnchanged || !contents.world) {
        contents.world = world;
        contents.spacingWithoutUnit = spacingWithoutUnit;
    }
    // We state an interval whenever we note one, so another program has removed it.
    if (!hadTiming) {
        contents.timing = {};
    }
}

void placeOnStage(const StagePosition& first, std::optional<double> lastZ, FileContents& contents) {
    if (first == StagePosition{} || contents.spacingWithoutUnit != Spacing{}) {
        return;
    }
    World world = World::at({first[kZ].value_or(0), first[kY].value_or(0), first[kX].value_or(0)});
    if (first[kZ] && lastZ && *lastZ < *first[kZ]) {
        world.fromSource.rows[kZ][kZ] = -1;
    }
    // Zeros throughout are what programs write without a stage.
    if (world != World()) {
        contents.world = world;
    }
}

void moveOriginFromMiddle(double y, double x, FileContents& contents) {
    if (contents.world && contents.spacing[kY] && contents.spacing[kX]) {
        const Vector3 corner{0, -y * *contents.spacing[kY], -x * *contents.spacing[kX]};
        Placement& map = contents.world->fromSource;
        map = map.after(Placement::scaling({1, 1, 1}, corner));
    } else {
        contents.world.reset();
    }
}

}  // namespace voxkiln
