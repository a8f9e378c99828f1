#include "gui/panels/operation_palette.h"

#include <QCoreApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>

#include "gui/model/document/document.h"
#include "gui/model/document/pipeline_editor.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

constexpr int kFamilyRole = Qt::UserRole;
constexpr int kHelpRole = Qt::AccessibleDescriptionRole;

/// The label and the family on one line, and the help under them.
class CatalogueDelegate : public QStyledItemDelegate {
public:
    explicit CatalogueDelegate(QListWidget& list) : QStyledItemDelegate(&list), list_(list) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const int width = list_.viewport()->width() - kMargins.left() - kMargins.right();
        const QRect help = option.fontMetrics.boundingRect(0, 0, width, 0, Qt::TextWordWrap,
                                                           index.data(kHelpRole).toString());
        return QSize(width, option.fontMetrics.lineSpacing() + help.height()).grownBy(kMargins);
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const bool isChosen = option.state.testFlag(QStyle::State_Selected);
        const QPalette& colours = list_.palette();
        if (isChosen || option.state.testFlag(QStyle::State_MouseOver)) {
            painter->fillRect(option.rect, isChosen ? colours.highlight() : colours.alternateBase());
        }
        const QRect inside = option.rect.marginsRemoved(kMargins);
        painter->save();
        painter->setPen(colours.color(isChosen ? QPalette::HighlightedText : QPalette::PlaceholderText));
        painter->drawText(inside, Qt::AlignRight, index.data(kFamilyRole).toString());
        painter->drawText(inside.adjusted(0, option.fontMetrics.lineSpacing(), 0, 0), Qt::TextWordWrap,
                          index.data(kHelpRole).toString());
        QFont bold = option.font;
        bold.setBold(true);
        painter->setFont(bold);
        painter->setPen(colours.color(isChosen ? QPalette::HighlightedText : QPalette::Text));
        painter->drawText(inside, Qt::AlignLeft, index.data().toString());
        painter->restore();
    }

private:
    static constexpr QMargins kMargins{8, 5, 8, 5};

    const QListWidget& list_;
};

}  // namespace

OperationPalette::OperationPalette(QWidget& parent, const Document& document, PipelineEditor& editor)
    : QDialog(parent.window(), Qt::Popup),
      document_(document),
      editor_(editor),
      query_(new QLineEdit),
      list_(new QListWidget),
      hint_(makeLabel({}, Tone::Quiet)) {
    setObjectName("palette");
    setAttribute(Qt::WA_DeleteOnClose);
    query_->setAccessibleName("Search");
    query_->setPlaceholderText("Search for a step, such as “blur”, “background” or “mask”");
    query_->addAction(themedIcon("search"), QLineEdit::LeadingPosition);
    query_->installEventFilter(this);
    list_->setAccessibleName("Steps found");
    list_->setItemDelegate(new CatalogueDelegate(*list_));
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setResizeMode(QListView::Adjust);
    list_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    list_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->viewport()->setAttribute(Qt::WA_Hover);

    auto* frame = new QFrame;
    frame->setFrameShape(QFrame::Box);
    frame->setForegroundRole(QPalette::PlaceholderText);
    setLayout(makeRow({frame}));
    auto* column = new QVBoxLayout(frame);
    column->addWidget(query_);
    column->addWidget(list_, 1);
    column->addWidget(hint_);

    connect(query_, &QLineEdit::textChanged, this, &OperationPalette::search);
    connect(query_, &QLineEdit::returnPressed, this, &OperationPalette::addCurrent);
    connect(list_, &QListWidget::clicked, this, &OperationPalette::addCurrent);
    search();

    const QRect window = parent.window()->geometry();
    const int line = fontMetrics().lineSpacing();
    resize(QSize(line * 44, line * 36).boundedTo(window.size() * 0.85));
    move(window.center().x() - width() / 2, window.top() + window.height() / 12);
    query_->setFocus();
}

bool OperationPalette::eventFilter(QObject* /*watched*/, QEvent* event) {
    constexpr std::array kListKeys{Qt::Key_Up, Qt::Key_Down, Qt::Key_PageUp, Qt::Key_PageDown};
    if (event->type() != QEvent::KeyPress ||
        std::ranges::count(kListKeys, static_cast<QKeyEvent*>(event)->key()) == 0) {
        return false;
    }
    QCoreApplication::sendEvent(list_, event);
    return true;
}

void OperationPalette::search() {
    entries_ = searchCatalogue(document_.registry(), query_->text().toStdString());
    list_->clear();
    for (const CatalogueEntry& entry : entries_) {
        auto* item = new QListWidgetItem(QString::fromStdString(entry.label), list_);
        item->setData(kFamilyRole, QString::fromStdString(entry.family));
        item->setData(kHelpRole, QString::fromStdString(entry.help));
    }
    list_->setCurrentRow(0);
    hint_->setText(entries_.empty() ? "No step has all of these words. Try fewer, or others."
                                    : "↑ and ↓ choose, Enter adds, Esc closes.");
}

void OperationPalette::addCurrent() {
    if (list_->currentRow() < 0) {
        return;
    }
    const CatalogueEntry entry = entries_.at(static_cast<std::size_t>(list_->currentRow()));
    accept();
    if (entry.operation != nullptr) {
        editor_.append(*entry.operation);
    } else {
        editor_.append(*entry.preset);
    }
}

}  // namespace voxkiln
