#include "gui/model/tables/table_link.h"

#include <QScopedValueRollback>
#include <algorithm>
#include <cmath>

#include "gui/model/preview/slice_pair.h"

namespace voxkiln {
namespace {

/// How far from a spot a click still means it, in voxels.
constexpr double kSpotReach = 4;

/// Nothing if the table lacks the column, or the cell is text.
std::optional<double> numberInRow(const ColumnTable& table, std::size_t row, const std::string& column) {
    const auto found = std::ranges::find(table.names(), column);
    if (found == table.names().end()) {
        return {};
    }
    return table.numberAt(row, found - table.names().begin());
}

const ColumnTable& tableOfPlaces(const Preview& preview) {
    return preview.countedPoints ? *preview.countedPoints : *preview.table;
}

/// From the columns z, y and x, each with this suffix, in the indices of the preview's volume.
std::optional<Vector3> placeInRow(const Preview& preview, std::size_t row, const std::string& suffix) {
    Vector3 place{};
    for (const Axis axis : kAxes) {
        const std::optional<double> index = numberInRow(tableOfPlaces(preview), row, axisName(axis) + suffix);
        if (!index || !std::isfinite(*index)) {
            return {};
        }
        place[axis] = *index - static_cast<double>(preview.box.space[axis].begin);
    }
    return place;
}

std::vector<TableMark> marksOfTable(const Preview& preview, const VolumeInfo& source) {
    const Placement& measured = preview.volume.info().placement;
    const Placement toSource = source.placement.inverse().after(measured);
    std::vector<TableMark> marks;
    for (std::size_t row = 0; row < tableOfPlaces(preview).rowCount(); ++row) {
        const std::optional<Vector3> place = placeInRow(preview, row, "");
        if (!place) {
            return {};
        }
        const std::int64_t channel = std::llround(numberInRow(tableOfPlaces(preview), row, "c").value_or(0));
        TableMark& mark = marks.emplace_back(
            TableMark{row, preview.tableChannels.sourceOf(channel), channel, toSource.apply(*place)});

        const std::optional<Vector3> begin = placeInRow(preview, row, "0");
        if (const std::optional<Vector3> end = placeInRow(preview, row, "1"); begin && end) {
            Box3 box;
            for (const Axis axis : kAxes) {
                box[axis] = {std::llround((*begin)[axis]), std::llround((*end)[axis])};
            }
            // The label of a point, which has no box, is that of the object around it.
            if (const std::optional<double> label = numberInRow(tableOfPlaces(preview), row, "label")) {
                mark.label = std::llround(*label);
            }
            mark.box = mapBox(box, measured, source.placement, source.shape.space);
        }
    }
    return marks;
}

}  // namespace

TableLink::TableLink(const Document& document, Display& display, const Previewer& previewer)
    : document_(document), display_(display), previewer_(previewer) {
    connect(&previewer, &Previewer::changed, this, &TableLink::readTable);
    connect(&display, &Display::placeChanged, this, &TableLink::followCrosshair);
}

void TableLink::select(std::size_t row) {
    if (marksRows() && row < marks_.size() && selected_ != row) {
        goTo(marks_[row]);
    }
}

void TableLink::goTo(const TableMark& chosen) {
    // The centroid of a curved object may lie outside it, so the crosshair must not choose again.
    const QScopedValueRollback moving(isMovingCrosshair_, true);
    const TableMark mark = chosen;
    selected_ = mark.row;
    display_.setPosition(nearestVoxel(mark.position));
    display_.setFrame({display_.frame().t, mark.channel});
    emit changed();
}

void TableLink::selectInLineOfSight(const Vector3& from, const Vector3& to) {
    if (!preview_) {
        return;
    }
    const Placement& source = document_.source()->info().placement;
    const Placement toResult = preview_->volume.info().placement.inverse().after(source);
    const Index3& size = preview_->volume.info().shape.space;
    const Vector3 start = toResult.apply(from);
    Vector3 step = toResult.apply(to);
    std::ranges::transform(step, start, step.begin(), std::minus());
    // Half a voxel at a time along the axis that the line follows most closely.
    const Axis along = std::ranges::max(kAxes, {}, [&](Axis axis) { return std::abs(step[axis]); });
    for (std::int64_t half = 0; half < 2 * size[along]; ++half) {
        const double depth =
            static_cast<double>(step[along] > 0 ? half : 2 * size[along] - 1 - half) / 2 - 0.25;
        Vector3 point{};
        for (const Axis axis : kAxes) {
            point[axis] = start[axis] + step[axis] * (depth - start[along]) / step[along];
        }
        const Index3 voxel = nearestVoxel(point);
        for (const auto& [channel, result] : preview_->channels) {
            if (display_.isShown(channel) && isDiscrete(result.volume.info().content[0]) &&
                Box3::of(size).contains(Box3::at(voxel, {1, 1, 1})) && result.volume.at({}, voxel) >= 1) {
                const Frame frame{display_.frame().t, channel};
                display_.setPosition(nearestVoxel(toResult.inverse().apply(point)));
                display_.setFrame(frame);
                followCrosshair();
                return;
            }
        }
    }
    if (std::exchange(selected_, {})) {
        emit changed();
    }
}

void TableLink::readTable() {
    const std::shared_ptr<const Preview> last = std::exchange(preview_, previewer_.preview());
    const bool hasTable = preview_ && preview_->table;
    if (last == preview_ || (!hasTable && marks_.empty())) {
        return;
    }
    marks_ = hasTable ? marksOfTable(*preview_, document_.source()->info()) : std::vector<TableMark>();
    if (marks_.empty() || !last || last->table != preview_->table ||
        last->countedPoints != preview_->countedPoints) {
        selected_ = rowAtCrosshair();
    }
    emit changed();
}

void TableLink::followCrosshair() {
    if (isMovingCrosshair_) {
        return;
    }
    if (const std::optional<std::size_t> row = rowAtCrosshair(); row != selected_) {
        selected_ = row;
        emit changed();
    }
}

std::optional<std::size_t> TableLink::rowAtCrosshair() const {
    const std::int64_t channel = display_.frame().c;
    if (marks_.empty() || !preview_->channels.contains(channel)) {
        return {};
    }
    Vector3 crosshair{};
    std::ranges::copy(display_.position(), crosshair.begin());
    const Volume& volume = preview_->channels.at(channel).volume;
    const Index3 voxel = nearestVoxel(
        volume.info().placement.inverse().after(document_.source()->info().placement).apply(crosshair));
    const double label =
        Box3::of(volume.info().shape.space).contains(Box3::at(voxel, {1, 1, 1})) ? volume.at({}, voxel) : 0;

    std::optional<std::size_t> nearest;
    double reach = kSpotReach;
    for (const TableMark& mark : marks_) {
        const double distance =
            std::hypot(mark.position[kZ] - crosshair[kZ], mark.position[kY] - crosshair[kY],
                       mark.position[kX] - crosshair[kX]);
        if (mark.channel == channel &&
            (mark.label ? static_cast<double>(*mark.label) == label : distance < reach)) {
            nearest = mark.row;
            reach = distance;
        }
    }
    return nearest;
}

}  // namespace voxkiln
