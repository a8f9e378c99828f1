#include "gui/panels/step_list.h"

#include <QScrollBar>
#include <algorithm>

#include "gui/panels/step_card.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

/// Adds what Tab can reach, in the order in which it is laid out.
void listTabStops(const QLayout* layout, std::vector<QWidget*>& stops) {
    for (int index = 0; layout != nullptr && index < layout->count(); ++index) {
        QLayoutItem& item = *layout->itemAt(index);
        QWidget* widget = item.widget();
        if (widget != nullptr && widget->focusProxy() == nullptr &&
            (widget->focusPolicy() & Qt::TabFocus) != 0) {
            stops.push_back(widget);
        }
        listTabStops(widget != nullptr ? widget->layout() : item.layout(), stops);
    }
}

}  // namespace

StepList::StepList(const StepModels& models)
    : models_(models),
      column_(new QVBoxLayout),
      invitation_(
          makeParagraph("Add a step or a preset to filter the stack. Its result appears at once inside "
                        "the yellow box, and your file is never changed.",
                        Tone::Quiet)),
      dropMark_(new QFrame) {
    auto* content = new QWidget;
    content->setLayout(column_);
    column_->setContentsMargins(0, 3, 0, 3);  // room for the mark of a drop
    column_->addWidget(invitation_);
    column_->addStretch(1);
    setWidget(content);
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setAccessibleName("Steps");
    dropMark_->setParent(content);
    dropMark_->setObjectName("dropMark");
    dropMark_->setBackgroundRole(QPalette::WindowText);
    dropMark_->setAutoFillBackground(true);
    dropMark_->hide();
    dragTicks_.setInterval(std::chrono::milliseconds(20));
    nextCard_.setSingleShot(true);

    connect(&nextCard_, &QTimer::timeout, this, [this] {
        if (isFilling()) {
            refreshCards();
        }
    });
    connect(&dragTicks_, &QTimer::timeout, this, &StepList::followDrag);
    connect(&models.document, &Document::pipelineChanged, this, &StepList::refreshCards);
    connect(&models.display, &Display::lookChanged, this, &StepList::refreshCards);
    connect(&models.previewer, &Previewer::changed, this, &StepList::refreshCards);
}

bool StepList::isFilling() const {
    return !std::ranges::all_of(cards_, &StepCard::isFilled);
}

void StepList::matchPipeline() {
    const std::vector<Step>& steps = models_.document.pipeline().steps;
    if (std::ranges::equal(cards_, steps,
                           [](const StepCard* card, const Step& step) { return card->isFor(step); })) {
        return;
    }
    // Cards are kept, so that one which moves keeps the focus and stays unfolded.
    std::vector<StepCard*> spare = std::exchange(cards_, {});
    std::vector<StepCard*> added;
    for (const Step& step : steps) {
        const auto kept =
            std::ranges::find_if(spare, [&](const StepCard* card) { return card->isFor(step); });
        if (kept == spare.end()) {
            cards_.push_back(added.emplace_back(makeCard(cards_.size())));
        } else {
            (*kept)->setIndex(cards_.size());
            cards_.push_back(*kept);
            column_->removeWidget(*kept);
            spare.erase(kept);
        }
        column_->insertWidget(static_cast<int>(cards_.size()), cards_.back());
    }
    for (StepCard* card : spare) {
        card->retire();
        column_->removeWidget(card);
    }
    dragTicks_.stop();
    dropMark_->hide();
    invitation_->setVisible(cards_.empty());
    chainFocus();
    if (!added.empty()) {
        reveal(added.front());
    }
}

void StepList::refreshCards() {
    if (!models_.document.source()) {
        return;
    }
    matchPipeline();
    for (StepCard* card : cards_) {
        if (card->isFilled()) {
            card->refresh();
        } else if (!nextCard_.isActive()) {
            nextCard_.start();
            card->refresh();
            card->show();
        }
    }
}

StepCard* StepList::makeCard(std::size_t index) {
    auto* card = new StepCard(models_, index);
    card->hide();
    connect(card, &StepCard::controlsAdded, this, &StepList::chainFocus);
    connect(card, &StepCard::dragged, this, [this](QPoint pointer) {
        pointer_ = pointer;
        followDrag();
        if (!dragTicks_.isActive()) {
            dragTicks_.start();
        }
    });
    connect(card, &StepCard::dropped, this, &StepList::drop);
    return card;
}

/// Qt puts a new widget at the very end of the window's Tab order.
void StepList::chainFocus() {
    std::vector<QWidget*> chain{this};
    listTabStops(column_, chain);
    for (std::size_t index = 1; index < chain.size(); ++index) {
        setTabOrder(chain[index - 1], chain[index]);
    }
}

void StepList::reveal(StepCard* card) {
    // A new card gets its size only when the layouts have run.
    QTimer::singleShot(std::chrono::milliseconds(50), card, [this, card] {
        ensureVisible(0, card->geometry().bottom(), 0, 0);
        ensureVisible(0, card->y(), 0, 0);
    });
}

std::size_t StepList::gapAtPointer() const {
    const int y = widget()->mapFromGlobal(pointer_).y();
    return static_cast<std::size_t>(std::ranges::count_if(
        cards_, [y](const StepCard* card) { return card->geometry().center().y() < y; }));
}

void StepList::followDrag() {
    constexpr int kScrollZone = 24;
    constexpr int kMarkHeight = 3;
    const int y = viewport()->mapFromGlobal(pointer_).y();
    const int intoZone = std::min(y - kScrollZone, 0) + std::max(y - (viewport()->height() - kScrollZone), 0);
    verticalScrollBar()->setValue(verticalScrollBar()->value() +
                                  std::clamp(intoZone / 2, -kScrollZone, kScrollZone));

    const std::size_t gap = gapAtPointer();
    const int above =
        gap < cards_.size() ? cards_[gap]->y() - column_->spacing() : cards_.back()->geometry().bottom() + 1;
    dropMark_->setGeometry(0, std::max(0, above + (column_->spacing() - kMarkHeight) / 2), widget()->width(),
                           kMarkHeight);
    dropMark_->show();
    dropMark_->raise();
}

void StepList::drop(std::size_t index) {
    dragTicks_.stop();
    dropMark_->hide();
    const std::size_t gap = gapAtPointer();
    models_.editor.move(index, gap > index ? gap - 1 : gap);
}

}  // namespace voxkiln
