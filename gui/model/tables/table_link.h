#pragma once

#include <QObject>

#include "gui/model/document/document.h"
#include "gui/model/layers/display.h"
#include "gui/model/layers/line_of_sight.h"
#include "gui/model/preview/previewer.h"

namespace voxkiln {

/// A row of the previewed table that has a place: an object or a spot. Places are in the source's voxels.
struct TableMark {
    std::size_t row = 0;
    std::int64_t channel = 0;  ///< of the source
    std::int64_t channelInTable = 0;
    Vector3 position{};
    std::optional<std::int64_t> label;
    std::optional<Box3> box;
};

/// Keeps the selected row of the previewed table and the crosshair on the same object.
class TableLink : public QObject {
    Q_OBJECT

public:
    TableLink(const Document& document, Display& display, const Previewer& previewer);

    /// One for each row, or for each point that the table counts. None if there are no columns z, y and x.
    const std::vector<TableMark>& marks() const { return marks_; }
    /// Whether the marks are the rows of the table that is shown.
    bool marksRows() const { return !marks_.empty() && !preview_->countedPoints; }
    /// Null if there is none.
    const TableMark* selected() const { return selected_ ? &marks_[*selected_] : nullptr; }
    /// Takes the crosshair there.
    void goTo(const TableMark& chosen);
    /// Of the table that is shown, ascending.
    std::vector<std::size_t> selectedRows() const;
    /// A single row takes the crosshair to its object or its time point. Several stand out from the others.
    void select(std::vector<std::size_t> rows);
    /// After a click in a view, which selects what lies under the crosshair alone.
    void dropGroup();
    /// Whether a mark is among those that stand out, or none do.
    bool standsOut(const TableMark& mark) const;
    /// Takes the crosshair into the first object that is met. If there is none, it drops the selection.
    void selectInLineOfSight(const LineOfSight& line);
    /// The spots that the table counts in its objects.
    std::span<const TakenPoint> takenPoints() const;

signals:
    void changed();

private:
    void readTable();
    void setGroup(std::vector<std::size_t> rows);
    void followCrosshair();
    std::optional<std::size_t> rowAtCrosshair() const;

    const Document& document_;
    Display& display_;
    const Previewer& previewer_;
    std::shared_ptr<const Preview> preview_;
    std::vector<TableMark> marks_;
    std::optional<std::size_t> selected_;
    std::vector<std::size_t> group_;  ///< the selected rows, if they are several or have no marks
    bool isMovingCrosshair_ = false;
};

}  // namespace voxkiln
