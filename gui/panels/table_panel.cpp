#include "gui/panels/table_panel.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSortFilterProxyModel>
#include <QTableView>
#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/text.h"
#include "gui/model/preview/previewer.h"
#include "gui/model/support/numbers.h"
#include "gui/model/tables/table_link.h"
#include "gui/panels/plot_panel.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

/// Such as "72 found (40 in channel 0, 32 in channel 1). "
QString tallyOfMarks(const std::vector<TableMark>& marks) {
    std::map<std::int64_t, int> counts;
    for (const TableMark& mark : marks) {
        ++counts[mark.channelInTable];
    }
    QStringList parts;
    for (const auto& [channel, count] : counts) {
        parts << QString("%1 in channel %2").arg(count).arg(channel);
    }
    return marks.empty() ? QString()
                         : QString("%1 found%2. ")
                               .arg(marks.size())
                               .arg(parts.size() > 1 ? " (" + parts.join(", ") + ")" : "");
}

/// Whether a column in micrometres is empty throughout.
bool lacksVoxelSize(const ColumnTable& table, std::size_t column) {
    bool isEmpty = table.rowCount() > 0 && table.names()[column].find("_um") != std::string::npos;
    for (std::size_t row = 0; isEmpty && row < table.rowCount(); ++row) {
        isEmpty = !table.numberAt(row, column);
    }
    return isEmpty;
}

}  // namespace

class TableModel : public QAbstractTableModel {
public:
    static constexpr int kSortRole = Qt::UserRole;

    using QAbstractTableModel::QAbstractTableModel;

    void setTable(ColumnTable table) {
        beginResetModel();
        table_ = std::move(table);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(table_.rowCount());
    }

    int columnCount(const QModelIndex& /*parent*/) const override {
        return static_cast<int>(table_.names().size());
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        const bool isName = orientation == Qt::Horizontal && role == Qt::DisplayRole;
        return isName ? QString::fromStdString(table_.names().at(section)) : QVariant();
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (role == Qt::TextAlignmentRole) {
            return Qt::AlignCenter;
        }
        const Table::Cell cell = table_.at(index.row(), index.column());
        if (role == kSortRole) {
            return std::visit([](const auto& value) { return sortKeyOf(value); }, cell);
        }
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole) {
            return {};
        }
        if (const auto* count = std::get_if<std::int64_t>(&cell)) {
            return QString::number(*count);
        }
        const auto* number = std::get_if<double>(&cell);
        if (number == nullptr) {
            return role == Qt::DisplayRole ? QString::fromStdString(std::get<std::string>(cell)) : QVariant();
        }
        return QString::fromStdString(role == Qt::DisplayRole ? formatBriefly(*number)
                                                              : formatNumber(*number));
    }

private:
    static QVariant sortKeyOf(std::int64_t number) { return static_cast<qlonglong>(number); }
    static QVariant sortKeyOf(double number) { return std::isnan(number) ? HUGE_VAL : number; }
    static QVariant sortKeyOf(const std::string& text) { return QString::fromStdString(text); }

    ColumnTable table_;
};

TablePanel::TablePanel(const ViewModels& models)
    : document_(models.document),
      previewer_(models.previewer),
      link_(models.tableLink),
      caption_(makeParagraph({}, Tone::Quiet)),
      view_(new QTableView),
      model_(new TableModel(this)),
      sorted_(new QSortFilterProxyModel(this)),
      showsPlot_(new QCheckBox("Plot")),
      plot_(new PlotPanel(models)) {
    setProperty("card", true);
    sorted_->setSourceModel(model_);
    sorted_->setSortRole(TableModel::kSortRole);
    view_->setModel(sorted_);
    view_->setSelectionBehavior(QAbstractItemView::SelectRows);
    view_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    view_->horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    view_->horizontalHeader()->setResizeContentsPrecision(0);
    view_->setSortingEnabled(true);
    view_->verticalHeader()->hide();
    view_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    view_->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    view_->horizontalHeader()->setMinimumSectionSize(fontMetrics().averageCharWidth() * 9);
    showsPlot_->setToolTip("A histogram or a scatter plot of any columns");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(9, 5, 9, 7);
    column->setSpacing(4);
    QHBoxLayout* heading = makeRow({makeLabel("Table", Tone::Heading), caption_, showsPlot_});
    heading->setStretchFactor(caption_, 1);
    column->addLayout(heading);
    QHBoxLayout* body = makeRow({view_, plot_});
    body->setStretchFactor(view_, 2);
    body->setStretchFactor(plot_, 3);
    column->addLayout(body);
    plot_->hide();
    connect(&previewer_, &Previewer::changed, this, &TablePanel::refresh);
    connect(&link_, &TableLink::changed, this, &TablePanel::refresh);
    connect(showsPlot_, &QCheckBox::toggled, this, [this](bool shows) {
        plot_->setVisible(shows);
        fitHeight();
    });
    connect(view_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &TablePanel::takeSelection);
    hide();
}

void TablePanel::refresh() {
    const std::shared_ptr<const Preview> preview = previewer_.preview();
    // It stays, greyed, until the next preview is in, so that the views above it do not jump.
    const bool holdsAtAnyTime = !preview && shown_ && shown_->tableIsOfAll;
    view_->setEnabled(!previewer_.busy() || holdsAtAnyTime);
    if (preview || !previewer_.busy()) {
        setVisible(preview && preview->table);
    }
    if (!preview || !preview->table) {
        return;
    }
    if (const auto last = std::exchange(shown_, preview);
        !last || (last != preview && last->table != preview->table)) {
        takeTable(*preview, last.get());
    }
    showSelection();
    plot_->present(preview);
    caption_->setText(captionOf(*preview));
    fitHeight();
}

void TablePanel::takeTable(const Preview& preview, const Preview* last) {
    if (!preview.table) {
        return;
    }
    const QScopedValueRollback notTheUser(isShowingSelection_, true);
    const std::vector<std::string>& columns = preview.table->names();
    if (last == nullptr || !last->table || last->table->names() != columns) {
        view_->sortByColumn(-1, Qt::AscendingOrder);
        // The plot is what these are made for.
        const bool isTrace = preview.tableIsOfAll && document_.source()->info().shape.t > 1;
        showsPlot_->setChecked(showsPlot_->isChecked() || isTrace || preview.scatter);
    }
    model_->setTable(*preview.table);
    // The caption names the time point, and a single channel needs no number.
    for (int column = 0; column < std::ssize(columns); ++column) {
        const bool isTime = columns[column] == "t";
        const bool isChannel = columns[column] == "c";
        view_->setColumnHidden(column, preview.tableHasShifts
                                           ? (isTime || isChannel) && !preview.table->numberAt(0, column)
                                           : (isTime && !preview.tableIsOfAll) ||
                                                 (isChannel && preview.tableChannels.count() == 1) ||
                                                 lacksVoxelSize(*preview.table, column));
    }
}

QString TablePanel::captionOf(const Preview& preview) const {
    if (preview.tableHasShifts) {
        return "The shifts for the whole stack, in voxels. Quality runs from 0 to 1.";
    }
    const std::size_t selected = link_.selectedRows().size();
    const QString counts =
        tallyOfMarks(link_.marks()) + (selected > 1 ? QString("%1 selected. ").arg(selected) : "");
    const QString when = document_.source()->info().shape.t == 1 ? "."
                         : preview.tableIsOfAll                  ? " at all time points."
                                                                 : " at the time point shown.";
    return counts + (preview.report.estimated && !preview.tableIsOfAll ? "An estimate for" : "For") +
           (preview.isWholeFrame || preview.tableIsOfAll
                ? " the whole stack" + when
                : " the crop" + when + " Export measures the whole stack.");
}

void TablePanel::fitHeight() {
    const int rowHeight = view_->verticalHeader()->defaultSectionSize();
    const int rows = showsPlot_->isChecked()
                         ? std::max(window()->height() / 5 / rowHeight, 7)
                         : std::min(model_->rowCount({}), window()->height() / 6 / rowHeight);
    const int height = view_->horizontalHeader()->sizeHint().height() + rows * rowHeight +
                       view_->horizontalScrollBar()->sizeHint().height() + 2 * view_->frameWidth();
    view_->setFixedHeight(height);
    plot_->setFixedHeight(height);
}

void TablePanel::showSelection() {
    if (isShowingSelection_) {
        return;
    }
    std::vector<int> rows;
    for (const std::size_t row : link_.selectedRows()) {
        rows.push_back(sorted_->mapFromSource(model_->index(static_cast<int>(row), 0)).row());
    }
    std::erase(rows, -1);
    std::ranges::sort(rows);
    QItemSelection selection;
    for (auto first = rows.begin(); first != rows.end();) {
        const auto last =
            std::adjacent_find(first, rows.end(), [](int row, int next) { return next != row + 1; });
        const auto end = last == rows.end() ? last : last + 1;
        selection.select(sorted_->index(*first, 0), sorted_->index(end[-1], model_->columnCount({}) - 1));
        first = end;
    }
    const QScopedValueRollback notTheUser(isShowingSelection_, true);
    if (rows.size() == 1) {
        view_->selectRow(rows.front());
    }
    view_->selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
}

void TablePanel::takeSelection() {
    if (isShowingSelection_) {
        return;
    }
    const QScopedValueRollback isShownAlready(isShowingSelection_, true);
    std::set<std::size_t> rows;
    for (const QItemSelectionRange& range : view_->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row) {
            rows.insert(sorted_->mapToSource(sorted_->index(row, 0)).row());
        }
    }
    link_.select({rows.begin(), rows.end()});
}

}  // namespace voxkiln
