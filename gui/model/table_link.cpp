#include "gui/model/table_link.h"

#include <QScopedValueRollback>
#include <algorithm>
#include <cmath>

#include "core/volume/table_cell.h"
#include "gui/model/slice_pair.h"

namespace voxkiln {
namespace {

/// How far from a spot a click still means it, in voxels.
constexpr double kSpotReach = 4;

/// Nothing if the table lacks the column, or the cell is text.
std::optional<double> numberInRow(const Table& table, std::size_t row, const std::string& column) {
    const auto found = std::ranges::find(table.columns, column);
    if (found == table.columns.end()) {
        return {};
    }
    return cellNumber(table.rows[row][found - table.columns.begin()]);
}

/// From the columns z, y and x, each with this suffix, in the indices of the preview's volume.
std::optional<Vector3> placeInRow(const Preview& preview, std::size_t row, const std::string& suffix) {
    Vector3 place{};
    for (const Axis axis : kAxes) {
        const std::optional<double> index = numberInRow(*preview.table, row, axisName(axis) + suffix);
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
    for (std::size_t row = 0; row < preview.table->rows.size(); ++row) {
        const std::optional<Vector3> place = placeInRow(preview, row, "");
        if (!place) {
            return {};
        }
        TableMark& mark = marks.emplace_back(TableMark{
            row, std::llround(numberInRow(*preview.table, row, "c").value_or(0)), toSource.apply(*place)});
        if (const std::optional<double> label = numberInRow(*preview.table, row, "label")) {
            mark.label = std::llround(*label);
        }
        const std::optional<Vector3> begin = placeInRow(preview, row, "0");
        if (const std::optional<Vector3> end = placeInRow(preview, row, "1"); begin && end) {
            Box3 box;
            for (const Axis axis : kAxes) {
                box[axis] = {std::llround((*begin)[axis]), std::llround((*end)[axis])};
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
    if (row >= marks_.size() || selected_ == row) {
        return;
    }
    // The centroid of a curved object may lie outside it, so the crosshair must not choose again.
    const QScopedValueRollback moving(isMovingCrosshair_, true);
    selected_ = row;
    const TableMark mark = marks_[row];
    display_.setPosition(nearestVoxel(mark.position));
    display_.setFrame({display_.frame().t, mark.channel});
    emit changed();
}

void TableLink::readTable() {
    const std::shared_ptr<const Preview> last = std::exchange(preview_, previewer_.preview());
    const bool hasTable = preview_ && preview_->table;
    if (last == preview_ || (!hasTable && marks_.empty())) {
        return;
    }
    marks_ = hasTable ? marksOfTable(*preview_, document_.source()->info()) : std::vector<TableMark>();
    if (marks_.empty() || !last || last->table != preview_->table) {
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
