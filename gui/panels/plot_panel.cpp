#include "gui/panels/plot_panel.h"

#include <QComboBox>
#include <QToolButton>

#include "gui/dialogs/file_dialogs.h"
#include "gui/dialogs/form_dialog.h"
#include "gui/panels/widgets.h"
#include "gui/view/chart_view.h"

namespace voxkiln {
namespace {

/// Empty for the choices that are no column.
std::string chosenColumn(const QComboBox& box) {
    return box.currentData().toString().toStdString();
}

void chooseFirstOf(QComboBox& box, const QStringList& columns) {
    const auto found = std::find_if(columns.begin(), columns.end(),
                                    [&](const QString& name) { return box.findData(name) >= 0; });
    box.setCurrentIndex(found == columns.end() ? 0 : box.findData(*found));
}

/// With a line at each threshold of the table.
Chart chartOfChannels(const ChannelScatter& scatter, const ColumnTable& table) {
    Chart chart{"channel " + std::to_string(scatter.channels[0]),
                "channel " + std::to_string(scatter.channels[1]),
                {},
                scatter};
    const FramedTable rows(table);
    for (const int side : {0, 1}) {
        const std::optional<std::size_t> column = rows.findColumn("threshold_" + std::to_string(side + 1));
        if (column && table.rowCount() > 0) {
            const std::vector<double> at(2, table.numberAt(0, *column).value_or(NAN));
            const std::vector ends{scatter.ranges[1 - side].low, scatter.ranges[1 - side].high};
            chart.series.push_back(
                {.kind = ChartSeries::Kind::Line, .x = side == 0 ? at : ends, .y = side == 0 ? ends : at});
        }
    }
    return chart;
}

}  // namespace

PlotPanel::PlotPanel(const ViewModels& models)
    : models_(models),
      across_(makeChoices()),
      up_(makeChoices()),
      view_(new ChartView("Plot of the table")),
      saver_(*this) {
    across_->setAccessibleName("Across");
    up_->setAccessibleName("Up");
    view_->setToolTip(
        "Click a point or a bar, or drag over several, to select them in the table and in the views.");
    QToolButton* save = makeIconButton("save", "Save the plot", [this] {
        saver_.save(view_->printable(), "Save Plot", proposedFile(models_.document, "-plot"));
    });
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(3);
    column->addLayout(makeRow({makeLabel("x"), across_, makeLabel("y"), up_, save}));
    column->addWidget(view_, 1);
    for (QComboBox* box : {across_, up_}) {
        box->setMaxVisibleItems(20);
        connect(box, &QComboBox::activated, this, &PlotPanel::redraw);
    }
    connect(view_, &ChartView::clicked, this, &PlotPanel::selectAt);
    connect(view_, &ChartView::framed, this, &PlotPanel::selectWithin);
    connect(&models.display, &Display::placeChanged, this, [this] {
        if (hasRegions()) {
            redraw();
        }
    });
}

void PlotPanel::present(const std::shared_ptr<const Preview>& preview) {
    preview_ = preview;
    if (preview->table && std::exchange(columns_, preview->table->names()) != preview->table->names()) {
        offerColumns();
    }
    redraw();
}

void PlotPanel::showEvent(QShowEvent* /*event*/) {
    redraw();
}

bool PlotPanel::hasRegions() const {
    return std::ranges::count(columns_, "region") > 0;
}

TableCharts PlotPanel::charts() const {
    const ColumnTable& table = *preview_->table;
    const std::int64_t channel =
        preview_->tableChannels.toDraw({models_.display.frame().c}, 0).begin()->second;
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        // Every table begins with t and c.
        if (!hasRegions() || table.numberAt(row, 1) == static_cast<double>(channel)) {
            rows.push_back(row);
        }
    }
    return {table, rows};
}

void PlotPanel::offerColumns() {
    const QString lastAcross = across_->currentData().toString();
    const QString lastUp = up_->currentData().toString();
    across_->clear();
    up_->clear();
    if (preview_->scatter) {
        across_->addItem("the two channels");
    }
    up_->addItem("count (histogram)");
    for (const std::string& name : charts().numberColumns()) {
        for (QComboBox* box : {across_, up_}) {
            box->addItem(QString::fromStdString(name), QString::fromStdString(name));
        }
    }
    if (hasRegions() || preview_->tableHasShifts) {
        chooseFirstOf(*across_, {"t_s", "t"});
        chooseFirstOf(*up_, {"mean", "dx"});
    } else if (!preview_->scatter) {
        const bool wasOfObjects = lastAcross != "t" && lastAcross != "t_s";
        const FramedTable rows(*preview_->table);
        const bool isCalibrated = rows.table().rowCount() == 0 || !rows.findColumn("x_um") ||
                                  rows.table().numberAt(0, rows.findColumn("x_um").value_or(0));
        chooseFirstOf(*across_, {wasOfObjects && !lastAcross.isEmpty() ? lastAcross : "points", "points",
                                 isCalibrated ? "volume_um3" : "voxels", "area_um2", "intensity", "count"});
        up_->setCurrentIndex(wasOfObjects ? std::max(up_->findData(lastUp), 0) : 0);
    }
}

void PlotPanel::redraw() {
    if (!isVisible() || !preview_ || !preview_->table) {
        return;
    }
    const std::string x = chosenColumn(*across_);
    const std::string y = chosenColumn(*up_);
    const std::vector<std::size_t> selected = models_.tableLink.selectedRows();
    up_->setEnabled(!x.empty());
    Chart chart = x.empty() && preview_->scatter ? chartOfChannels(*preview_->scatter, *preview_->table)
                  : y.empty()                    ? charts().histogram(x, selected)
                  : hasRegions() && (x == "t" || x == "t_s") ? charts().lines(x, y, "region", selected)
                                                             : charts().scatter(x, y, selected);
    if (hasRegions() && !y.empty() && preview_->tableChannels.count() > 1) {
        const auto drawn = preview_->tableChannels.toDraw({models_.display.frame().c}, 0);
        chart.yTitle += ", channel " + std::to_string(drawn.begin()->second);
    }
    view_->setChart(std::move(chart));
    const std::int64_t now = models_.display.frame().t;
    const VolumeInfo& stack = models_.document.source()->info();
    view_->setCursorLine(!hasRegions() || y.empty() ? std::nullopt
                         : x == "t"                 ? std::optional(static_cast<double>(now))
                         : x == "t_s"               ? std::optional(stack.timing.secondsAt(now))
                                                    : std::nullopt);
}

void PlotPanel::selectAt(const QPointF& position, const QPointF& value) {
    double reach = 8;
    std::vector<std::size_t> rows;
    for (const ChartSeries& series : view_->chart().series) {
        for (std::size_t at = 0; at < series.x.size(); ++at) {
            const Interval bar{series.x[at] - series.width / 2, series.x[at] + series.width / 2};
            const double distance =
                QLineF(view_->positionOf({series.x[at], series.y[at]}), position).length();
            if (series.kind == ChartSeries::Kind::Bars && value.x() >= bar.low && value.x() < bar.high) {
                rows = charts().rowsWithin(chosenColumn(*across_), bar);
            } else if (!series.rows.empty() && distance < reach) {
                reach = distance;
                rows = {series.rows[at]};
            }
        }
    }
    models_.tableLink.select(rows);
}

void PlotPanel::selectWithin(const QRectF& values) {
    if (preview_ && preview_->table) {
        models_.tableLink.select(charts().rowsWithin(chosenColumn(*across_), {values.left(), values.right()},
                                                     chosenColumn(*up_), {values.top(), values.bottom()}));
    }
}

}  // namespace voxkiln
