#include "gui/dialogs/form_dialog.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QEvent>
#include <QPushButton>

#include <QTabWidget>
#include "core/base/error.h"
#include "gui/model/support/app_terms.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

QGridLayout* makeFormGrid() {
    auto* grid = new QGridLayout;
    grid->setColumnStretch(1, 1);
    grid->setHorizontalSpacing(14);
    grid->setVerticalSpacing(8);
    return grid;
}

}  // namespace

FormDialog::FormDialog(QWidget& parent, const QString& title, const QString& goAhead)
    : QDialog(&parent), mainForm_(makeFormGrid()), form_(mainForm_), error_(makeParagraph({}, Tone::Error)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(title);
    setMinimumWidth(fontMetrics().averageCharWidth() * 92);
    auto* box = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    go_ = box->button(QDialogButtonBox::Ok);
    go_->setText(goAhead);
    connect(box, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(box, &QDialogButtonBox::rejected, this, &QDialog::reject);
    buttons_ = makeRow({nullptr, box});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(16, 14, 16, 12);
    column->setSpacing(10);
    column->addLayout(form_);
    column->addWidget(error_);
    column->addStretch(1);
    column->addSpacing(4);
    column->addLayout(buttons_);
    error_->hide();
}

FormDialog::~FormDialog() {
    // A field that loses the focus now would call into the part of the dialog that is gone already.
    for (const QObject* child : findChildren<QObject*>()) {
        child->disconnect(this);
    }
}

void FormDialog::accept() {
    try {
        if (apply()) {
            QDialog::accept();
        }
    } catch (const Error& error) {
        showError(inAppTerms(error));
    }
}

bool FormDialog::event(QEvent* event) {
    if (event->type() == QEvent::Polish) {
        // The buttons were made before the fields, and would otherwise start with the focus.
        for (QWidget* widget = nextInFocusChain(); widget != this; widget = widget->nextInFocusChain()) {
            if (widget->isEnabled() && (widget->focusPolicy() & Qt::TabFocus) != 0 &&
                widget->parentWidget() != go_->parentWidget()) {
                widget->setFocus();
                break;
            }
        }
    }
    const bool handled = QDialog::event(event);
    // Qt sizes a new window as if its paragraphs were narrower than they are.
    if (event->type() == QEvent::Show && !event->spontaneous() && hasHeightForWidth()) {
        resize(width(), heightForWidth(width()));
    }
    // Qt does not make a window taller when its paragraphs wrap onto more lines.
    if (event->type() == QEvent::LayoutRequest && isVisible() && heightForWidth(width()) > height()) {
        resize(width(), heightForWidth(width()));
    }
    return handled;
}

void FormDialog::startTab(const QString& name) {
    if (tabs_ == nullptr) {
        tabs_ = new QTabWidget;
        addWide(tabs_);
    }
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins(12, 12, 12, 12);
    form_ = makeFormGrid();
    column->addLayout(form_);
    column->addStretch(1);
    tabs_->addTab(page, name);
}

void FormDialog::endTabs() {
    form_ = mainForm_;
}

void FormDialog::addHeading(const QString& text) {
    QLabel* heading = makeLabel(text, Tone::Heading);
    heading->setContentsMargins(0, form_->count() > 0 ? 8 : 0, 0, 0);
    addWide(heading);
}

void FormDialog::addRow(const QString& name, QWidget* field, const QString& help) {
    addRow(name, {field}, help);
}

void FormDialog::addRow(const QString& name, std::initializer_list<QWidget*> fields, const QString& help) {
    QWidget* first = *fields.begin();
    QLabel* label = makeLabel(name);
    label->setBuddy(first);
    if (!name.isEmpty()) {
        first->setAccessibleName(QString(name).remove('&'));
    }
    for (QWidget* widget : {first, static_cast<QWidget*>(label)}) {
        widget->setToolTip(plainToolTip(help.toStdString()));
    }
    const int row = form_->rowCount();
    const bool isTall = first->property("wordWrap").toBool() || first->inherits("QAbstractScrollArea");
    form_->addWidget(label, row, 0, isTall ? Qt::AlignTop : Qt::AlignVCenter);
    QHBoxLayout* cell = makeRow(fields);
    cell->setSpacing(8);
    form_->addLayout(cell, row, 1);
}

void FormDialog::addWide(QWidget* widget) {
    form_->addWidget(widget, form_->rowCount(), 0, 1, 2);
}

void FormDialog::addSideButton(QPushButton* button) {
    buttons_->insertWidget(0, button);
}

void FormDialog::showError(const std::string& text) {
    setTextOrHide(*error_, asSentence(text).toStdString());
}

QComboBox* makeChoices(const QStringList& items, int current) {
    auto* box = new QComboBox;
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    box->addItems(items);
    box->setCurrentIndex(current);
    return box;
}

}  // namespace voxkiln
