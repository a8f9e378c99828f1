#pragma once

#include <QObject>

#include "gui/model/display.h"
#include "gui/model/document.h"
#include "gui/model/previewer.h"

namespace voxkiln {

/// A row of the previewed table that has a place: an object or a spot. Places are in the source's voxels.
struct TableMark {
    std::size_t row = 0;
    std::int64_t channel = 0;
    Vector3 position{};
    std::optional<std::int64_t> label;
    std::optional<Box3> box;
};

/// Keeps the selected row of the previewed table and the crosshair on the same object.
class TableLink : public QObject {
    Q_OBJECT

public:
    TableLink(const Document& document, Display& display, const Previewer& previewer);

    /// One for each row, or none if the table has no columns z, y and x.
    const std::vector<TableMark>& marks() const { return marks_; }
    /// Null if there is none.
    const TableMark* selected() const { return selected_ ? &marks_[*selected_] : nullptr; }
    /// Takes the crosshair there.
    void select(std::size_t row);

signals:
    void changed();

private:
    void readTable();
    void followCrosshair();
    std::optional<std::size_t> rowAtCrosshair() const;

    const Document& document_;
    Display& display_;
    const Previewer& previewer_;
    std::shared_ptr<const Preview> preview_;
    std::vector<TableMark> marks_;
    std::optional<std::size_t> selected_;
    bool isMovingCrosshair_ = false;
};

}  // namespace voxkiln
