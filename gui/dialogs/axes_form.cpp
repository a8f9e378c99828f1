#include "gui/dialogs/axes_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QSpinBox>
#include <algorithm>

#include "core/formats/file_source.h"
#include "gui/dialogs/form_dialog.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

/// In the order of the choices.
constexpr std::string_view kOfferedAxes = "ZTC";
/// Slowest first, as ImageJ stores a hyperstack.
constexpr std::string_view kUsualPageOrder = "TZC";

QString planesAlong(char letter) {
    return std::array{"Slices", "Time points", "Channels"}.at(kOfferedAxes.find(letter));
}

QString describePageOrder(const std::string& slowestFirst) {
    QStringList names;
    for (const char letter : slowestFirst) {
        names.prepend(planesAlong(letter).toLower());
    }
    names.front() += " change fastest";
    return asSentence(names.join(", then ").toStdString());
}

}  // namespace

AxesForm::AxesForm(std::shared_ptr<const Source> source, const OpenOptions& options)
    : source_(std::move(source)),
      layout_(PageLayout::of(*source_)),
      wasSplit_(!options.pages.empty()),
      split_(new QCheckBox(QString("Split the %1 pa&ges into several axes").arg(layout_.pages()))),
      order_(makeChoices()),
      sum_(makeLabel()),
      namesPart_(makeNames()),
      countsPart_(makeCounts()) {
    split_->setObjectName("split");
    split_->setToolTip("For a file that has slices, channels or time points in one run of pages.");
    split_->setChecked(wasSplit_);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(namesPart_);
    column->addWidget(split_);
    column->addWidget(countsPart_);
    split_->setHidden(layout_.pages() < 4 && !wasSplit_);
    connect(split_, &QCheckBox::toggled, this, &AxesForm::refresh);
    refresh();
}

QWidget* AxesForm::makeNames() {
    auto* part = new QWidget;
    QHBoxLayout* row = makeRow({});
    part->setLayout(row);
    part->setToolTip("What each axis of the file is, slowest first.");
    // The axes of pages that have been split are not the file's.
    for (const auto& [letter, length] :
         wasSplit_ ? decltype(namedPlaneAxes(*source_))() : namedPlaneAxes(*source_)) {
        QComboBox* name = names_[letter] = makeChoices({}, -1);
        for (const char offered : kOfferedAxes) {
            name->addItem(QString("%1 %2").arg(length).arg(planesAlong(offered).toLower()));
        }
        name->setCurrentIndex(static_cast<int>(kOfferedAxes.find(letter)));
        name->setObjectName(QString("axis ") + letter);
        name->setAccessibleName(QString("Axis of length %1").arg(length));
        connect(name, &QComboBox::activated, this, &AxesForm::refresh);
        row->addWidget(name);
    }
    return part;
}

QWidget* AxesForm::makeCounts() {
    QHBoxLayout* row = makeRow({});
    std::string order;
    for (const char letter : kUsualPageOrder) {
        if (layout_.order.find(letter) != std::string::npos) {
            order += letter;
        }
    }
    for (const char letter : std::string(order.rbegin(), order.rend())) {
        QSpinBox* count = counts_[letter] = new QSpinBox;
        count->setAccessibleName(planesAlong(letter));
        count->setRange(1, static_cast<int>(std::min(layout_.pages(), kLongestAxis)));
        count->setValue(static_cast<int>(axisLength(layout_.shape, letter)));
        connect(count, &QSpinBox::valueChanged, this,
                letter == 'Z' ? &AxesForm::refresh : &AxesForm::fitDepth);
        row->addWidget(makeLabel(planesAlong(letter)));
        row->addWidget(count, 1);
    }
    const std::string chosen = namedPlaneAxes(*source_).size() > 1 ? layout_.order : order;
    for (std::size_t more = order.size() == 3 ? 6 : 2; more > 0;
         --more, std::ranges::next_permutation(order)) {
        order_->addItem(describePageOrder(order), QString::fromStdString(order));
    }
    order_->setCurrentIndex(std::max(0, order_->findData(QString::fromStdString(chosen))));
    order_->setAccessibleName("Order of the pages");
    connect(order_, &QComboBox::activated, this, &AxesForm::refresh);

    auto* part = new QWidget;
    auto* column = new QVBoxLayout(part);
    column->setContentsMargins({});
    column->addLayout(row);
    column->addWidget(order_);
    column->addWidget(sum_);
    return part;
}

PageLayout AxesForm::typedLayout() const {
    PageLayout typed{order_->currentData().toString().toStdString(), layout_.shape};
    for (const auto& [letter, count] : counts_) {
        axisLength(typed.shape, letter) = count->value();
    }
    return typed;
}

std::map<char, char> AxesForm::typedNames() const {
    std::map<char, char> typed;
    for (const auto& [letter, name] : names_) {
        typed[letter] = kOfferedAxes.at(name->currentIndex());
    }
    return typed;
}

/// The slices take the pages that the other axes leave.
void AxesForm::fitDepth() {
    PageLayout others = typedLayout();
    others.shape.space[kZ] = 1;
    if (layout_.pages() % others.pages() == 0) {
        counts_.at('Z')->setValue(static_cast<int>(layout_.pages() / others.pages()));
    }
    refresh();
}

void AxesForm::refresh() {
    const std::int64_t pages = typedLayout().pages();
    namesPart_->setHidden(split_->isChecked() || names_.empty());
    countsPart_->setHidden(!split_->isChecked());
    sum_->setText(pages == layout_.pages()
                      ? QString("That makes all %1 pages.").arg(pages)
                      : QString("That makes %1 pages, but the file has %2.").arg(pages).arg(layout_.pages()));
    setTone(*sum_, pages == layout_.pages() ? Tone::Quiet : Tone::Warning);
    emit edited();
}

bool AxesForm::keeps(char letter) const {
    if (split_->isChecked()) {
        return typedLayout().text() == layout_.text();
    }
    return !wasSplit_ && std::ranges::all_of(typedNames(), [&](const auto& name) {
        return (name.first == letter) == (name.second == letter);
    });
}

void AxesForm::applyTo(OpenOptions& options) const {
    if (split_->isChecked()) {
        const PageLayout typed = typedLayout();
        if (typed.pages() != layout_.pages()) {
            throw UsageError("multiplied, the counts must make the file's " +
                             std::to_string(layout_.pages()) + " pages");
        }
        options.pages = typed.text();
        return;
    }
    options.pages.clear();
    if (const std::string axes = renamedAxes(*source_, typedNames());
        !wasSplit_ && axes != source_->origin().axes) {
        options.axes = axes;
    }
}

}  // namespace voxkiln
