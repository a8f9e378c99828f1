#pragma once

#include <QFrame>
#include <memory>

#include "gui/view/view_models.h"

class QCheckBox;
class QLabel;
class QSortFilterProxyModel;
class QTableView;

namespace voxkiln {

class PlotPanel;
class TableModel;

/// A previewed table, which a click on a heading sorts, and its plot. It is hidden while the result is a
/// volume.
class TablePanel : public QFrame {
public:
    explicit TablePanel(const ViewModels& models);

private:
    void refresh();
    void takeTable(const Preview& preview, const Preview* last);
    QString captionOf(const Preview& preview) const;
    void fitHeight();
    void showSelection();
    void takeSelection();

    const Document& document_;
    const Previewer& previewer_;
    TableLink& link_;
    std::shared_ptr<const Preview> shown_;
    QLabel* caption_;
    QTableView* view_;
    TableModel* model_;
    QSortFilterProxyModel* sorted_;
    QCheckBox* showsPlot_;
    PlotPanel* plot_;
    bool isShowingSelection_ = false;
};

}  // namespace voxkiln
