#include "gui/panels/table_panel.h"

#include <QHeaderView>
#include <QScrollBar>
#include <QSortFilterProxyModel>
#include <QTableView>
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "gui/model/preview/previewer.h"
#include "gui/model/support/numbers.h"
#include "gui/model/tables/table_link.h"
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

TablePanel::TablePanel(const Previewer& previewer, TableLink& tableLink)
    : previewer_(previewer),
      link_(tableLink),
      caption_(makeParagraph({}, Tone::Quiet)),
      view_(new QTableView),
      model_(new TableModel(this)),
      sorted_(new QSortFilterProxyModel(this)) {
    setProperty("card", true);
    sorted_->setSourceModel(model_);
    sorted_->setSortRole(TableModel::kSortRole);
    view_->setModel(sorted_);
    view_->setSelectionBehavior(QAbstractItemView::SelectRows);
    view_->setSelectionMode(QAbstractItemView::SingleSelection);
    view_->horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    view_->horizontalHeader()->setResizeContentsPrecision(0);
    view_->setSortingEnabled(true);
    view_->verticalHeader()->hide();
    view_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    view_->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    view_->horizontalHeader()->setMinimumSectionSize(fontMetrics().averageCharWidth() * 9);
    auto* column = new QVBoxLayout(this);
    QHBoxLayout* heading = makeRow({makeLabel("Table", Tone::Heading), caption_});
    heading->setStretchFactor(caption_, 1);
    column->addLayout(heading);
    column->addWidget(view_);
    connect(&previewer_, &Previewer::changed, this, &TablePanel::refresh);
    connect(&link_, &TableLink::changed, this, &TablePanel::refresh);
    connect(view_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this, &tableLink](const QItemSelection& selected) {
                if (!selected.isEmpty()) {
                    tableLink.select(sorted_->mapToSource(selected.front().topLeft()).row());
                }
            });
    hide();
}

void TablePanel::refresh() {
    const auto& preview = previewer_.preview();
    // It stays, greyed, until the next preview is in, so that the views above it do not jump.
    view_->setEnabled(!previewer_.busy());
    if (preview || !previewer_.busy()) {
        setVisible(preview && preview->table);
    }
    if (!preview || !preview->table) {
        return;
    }
    if (const auto last = std::exchange(shown_, preview);
        !last || (last != preview && last->table != preview->table)) {
        if (!last || !last->table || last->table->names() != preview->table->names()) {
            view_->sortByColumn(-1, Qt::AscendingOrder);
        }
        model_->setTable(*preview->table);
        // The caption names the time point, and a single channel needs no number.
        const std::vector<std::string>& columns = preview->table->names();
        for (int column = 0; column < std::ssize(columns); ++column) {
            const bool isFrame = columns[column] == "t" || columns[column] == "c";
            view_->setColumnHidden(
                column, preview->tableHasShifts
                            ? isFrame && !preview->table->numberAt(0, column)
                            : columns[column] == "t" || (isFrame && preview->tableChannels.count() == 1));
        }
    }
    showSelection();
    caption_->setText(
        preview->tableHasShifts
            ? "The shifts for the whole stack, in voxels. Quality runs from 0 to 1."
            : tallyOfMarks(link_.marks()) + (preview->report.estimated ? "An estimate for" : "For") +
                  (preview->isWholeFrame
                       ? " the whole stack at the time point shown."
                       : " the crop at the time point shown. Export measures the whole stack."));
    const int rows = std::min(model_->rowCount({}),
                              window()->height() / 6 / view_->verticalHeader()->defaultSectionSize());
    view_->setFixedHeight(view_->horizontalHeader()->sizeHint().height() +
                          rows * view_->verticalHeader()->defaultSectionSize() +
                          view_->horizontalScrollBar()->sizeHint().height() + 2 * view_->frameWidth());
}

void TablePanel::showSelection() {
    if (!link_.marksRows()) {
        return;
    }
    if (const TableMark* mark = link_.selected()) {
        view_->selectRow(sorted_->mapFromSource(model_->index(static_cast<int>(mark->row), 0)).row());
    } else {
        view_->clearSelection();
    }
}

}  // namespace voxkiln
