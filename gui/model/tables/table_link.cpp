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

std::vector<std::size_t> TableLink::selectedRows() const {
    return group_.empty() && selected_ && marksRows() ? std::vector{*selected_} : group_;
}

void TableLink::select(std::vector<std::size_t> rows) {
    const std::shared_ptr<const Preview> preview = preview_;
    if (!preview || !preview->table) {
        return;
    }
    std::ranges::sort(rows);
    std::erase_if(rows, [count = preview->table->rowCount()](std::size_t row) { return row >= count; });
    if (rows == selectedRows()) {
        return;
    }
    if (rows.size() == 1 && marksRows()) {
        goTo(marks_[rows.front()]);
        return;
    }
    selected_.reset();
    setGroup(rows);
    emit changed();
    if (const auto time = rows.size() == 1 ? numberInRow(*preview->table, rows.front(), "t") : std::nullopt;
        time && (preview->tableIsOfAll || preview->tableHasShifts)) {
        display_.setFrame({std::llround(*time), display_.frame().c});
    }
}

void TableLink::setGroup(std::vector<std::size_t> rows) {
    group_ = std::move(rows);
    std::map<std::int64_t, std::unordered_set<double>> labels;
    for (const TableMark& mark :
         marksRows() && !group_.empty() ? std::span(marks_) : std::span<TableMark>()) {
        if (mark.label) {
            std::unordered_set<double>& own = labels[mark.channel];
            if (standsOut(mark)) {
                own.insert(static_cast<double>(*mark.label));
            }
        }
    }
    std::map<std::int64_t, ChosenObjects> chosen;
    for (auto& [channel, own] : labels) {
        chosen[channel] = std::make_shared<const std::unordered_set<double>>(std::move(own));
    }
    display_.chooseObjects(std::move(chosen));
}

void TableLink::dropGroup() {
    if (!group_.empty()) {
        setGroup({});
        emit changed();
    }
}

bool TableLink::standsOut(const TableMark& mark) const {
    return group_.empty() || !marksRows() || std::ranges::binary_search(group_, mark.row);
}

std::span<const TakenPoint> TableLink::takenPoints() const {
    return preview_ ? std::span(preview_->takenPoints) : std::span<const TakenPoint>();
}

void TableLink::goTo(const TableMark& chosen) {
    // The centroid of a curved object may lie outside it, so the crosshair must not choose again.
    const QScopedValueRollback moving(isMovingCrosshair_, true);
    const TableMark mark = chosen;
    selected_ = mark.row;
    setGroup({});
    display_.setPosition(nearestVoxel(mark.position));
    display_.setFrame({display_.frame().t, mark.channel});
    emit changed();
}

void TableLink::selectInLineOfSight(const LineOfSight& line) {
    const std::shared_ptr<const Preview> preview = preview_;
    if (!preview) {
        return;
    }
    for (const auto& [channel, result] : preview->channels) {
        if (!display_.isShown(channel) || !isDiscrete(result.volume.info().content[0])) {
            continue;
        }
        if (const std::optional<Vector3> met = line.firstObjectIn(result.volume)) {
            const Frame frame{display_.frame().t, channel};
            display_.setPosition(nearestVoxel(*met));
            display_.setFrame(frame);
            followCrosshair();
            dropGroup();
            return;
        }
    }
    select({});
}

void TableLink::readTable() {
    // The rows of a table of all time points stay while the next time point is computed.
    if (preview_ && (preview_->tableIsOfAll || preview_->tableHasShifts) && !previewer_.preview() &&
        previewer_.busy()) {
        return;
    }
    const std::shared_ptr<const Preview> last = std::exchange(preview_, previewer_.preview());
    const bool hasTable = preview_ && preview_->table;
    if (last == preview_ || (!hasTable && !(last && last->table))) {
        return;
    }
    marks_ = hasTable ? marksOfTable(*preview_, document_.source()->info()) : std::vector<TableMark>();
    if (!hasTable || !last || last->table != preview_->table ||
        last->countedPoints != preview_->countedPoints) {
        selected_ = rowAtCrosshair();
        setGroup({});
    }
    emit changed();
}

void TableLink::followCrosshair() {
    if (isMovingCrosshair_) {
        return;
    }
    // A group stays while the user looks through the slices.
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
