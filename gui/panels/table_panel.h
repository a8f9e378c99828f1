#pragma once

#include <QFrame>
#include <memory>

class QLabel;
class QSortFilterProxyModel;
class QTableView;

namespace voxkiln {

class Previewer;
class TableLink;
class TableModel;
struct Preview;

/// A previewed table, which a click on a heading sorts. It is hidden while the result is a volume.
class TablePanel : public QFrame {
public:
    explicit TablePanel(const Previewer& previewer, TableLink& tableLink);

private:
    void refresh();
    void showSelection();

    const Previewer& previewer_;
    const TableLink& link_;
    std::shared_ptr<const Preview> shown_;
    QLabel* caption_;
    QTableView* view_;
    TableModel* model_;
    QSortFilterProxyModel* sorted_;
};

}  // namespace voxkiln
