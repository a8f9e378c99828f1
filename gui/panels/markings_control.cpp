#include "gui/panels/markings_control.h"

#include <QListWidget>

#include "gui/panels/link_button.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

QString describeMarking(const Marking& marking, int number) {
    const std::string place =
        marking.points.empty() ? "" : " at z,y,x " + formatPoint(marking.points.front());
    return QString::fromStdString(!marking.name.empty()
                                      ? marking.name
                                      : std::to_string(number) + ". " + marking.word + place +
                                            (marking.t ? ", t " + std::to_string(*marking.t) : ""));
}

}  // namespace

MarkingsControl::MarkingsControl(const Parameter& parameter, OnEdit onEdit)
    : onEdit_(std::move(onEdit)),
      list_(new QListWidget),
      hint_(makeParagraph({}, Tone::Quiet)),
      remove_(makeLinkButton("Remove selected", {}, [this] { removeSelected(); })) {
    list_->setAccessibleName(QString::fromStdString(parameter.label));
    list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setUniformItemSizes(true);
    list_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(3);
    column->addWidget(list_);
    QHBoxLayout* foot = makeRow({hint_, remove_});
    foot->setStretchFactor(hint_, 1);
    column->addLayout(foot);
    connect(list_, &QListWidget::itemSelectionChanged, this,
            [this] { remove_->setEnabled(!list_->selectedItems().isEmpty()); });
    // Queued, since the edit replaces the item.
    connect(
        list_->model(), &QAbstractItemModel::dataChanged, this,
        [this](const QModelIndex& item) { rename(item.row()); }, Qt::QueuedConnection);
}

void MarkingsControl::present(const std::string& text, const StepSurroundings& /*surroundings*/) {
    constexpr int kMostRows = 4;
    if (std::exchange(text_, text) == text) {
        return;
    }
    try {
        markings_ = parseMarkings(text);
    } catch (const UsageError&) {
        // The card says what is wrong.
        markings_.clear();
    }
    list_->clear();
    for (const Marking& marking : markings_) {
        auto* item = new QListWidgetItem(describeMarking(marking, list_->count() + 1));
        item->setFlags(item->flags().setFlag(Qt::ItemIsEditable, !marking.name.empty()));
        list_->addItem(item);
    }
    list_->setFixedHeight(std::min(list_->count(), kMostRows) * list_->sizeHintForRow(0) +
                          2 * list_->frameWidth() + 2);
    list_->setVisible(!markings_.empty());
    list_->scrollToBottom();
    remove_->setVisible(!markings_.empty());
    remove_->setEnabled(false);
    hint_->setText(markings_.empty()                ? "Use the tools above the slices."
                   : markings_.front().name.empty() ? ""
                                                    : "Double-click to rename.");
}

void MarkingsControl::removeSelected() {
    std::vector<Marking> kept;
    for (int row = 0; row < list_->count(); ++row) {
        if (!list_->item(row)->isSelected()) {
            kept.push_back(markings_[row]);
        }
    }
    onEdit_(formatMarkings(kept));
}

void MarkingsControl::rename(int row) {
    if (row >= list_->count()) {
        return;
    }
    std::string name = list_->item(row)->text().simplified().toStdString();
    std::ranges::replace_if(
        name, [](char letter) { return kMarkingSeparators.find(letter) != std::string_view::npos; }, '_');
    std::vector<Marking> renamed = markings_;
    renamed[row].name = name.empty() ? renamed[row].name : name;
    text_.reset();
    onEdit_(formatMarkings(renamed));
}

}  // namespace voxkiln
