#pragma once

#include <QWidget>

#include "gui/dialogs/picture_saver.h"
#include "gui/model/tables/chart.h"
#include "gui/view/view_models.h"

class QComboBox;

namespace voxkiln {

class ChartView;

/// A histogram or a scatter plot of the previewed table, whose selection it shows and sets.
class PlotPanel : public QWidget {
public:
    explicit PlotPanel(const ViewModels& models);

    /// It must have a table.
    void present(const std::shared_ptr<const Preview>& preview);

private:
    void showEvent(QShowEvent* event) override;

    void offerColumns();
    void redraw();
    /// Of the selected channel, where there is a line for each region.
    TableCharts charts() const;
    bool hasRegions() const;
    void selectAt(const QPointF& position, const QPointF& value);
    void selectWithin(const QRectF& values);

    ViewModels models_;
    std::shared_ptr<const Preview> preview_;
    std::vector<std::string> columns_;
    QComboBox* across_;
    QComboBox* up_;
    ChartView* view_;
    PictureSaver saver_;
};

}  // namespace voxkiln
