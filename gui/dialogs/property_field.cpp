#include "gui/dialogs/property_field.h"

#include <QComboBox>
#include <QLineEdit>
#include <algorithm>

#include "gui/dialogs/form_dialog.h"
#include "gui/panels/widgets.h"

namespace voxkiln {

PropertyField::PropertyField(const Property& property, PropertyDraft& draft)
    : property_(property), draft_(draft) {
    QWidget* control = nullptr;
    if (property.choices.empty()) {
        control = line_ = new QLineEdit;
        connect(line_, &QLineEdit::editingFinished, this, &PropertyField::edited);
    } else {
        control = choices_ = makeChoices();
        for (const std::string& choice : property.choices) {
            const QString name = QString::fromStdString(choice);
            choices_->addItem(QString(name).replace('_', ' '), name);
        }
        // Some are never unknown: clearing them gives a default.
        const VolumeInfo blank = VolumeInfo::of({}, DType::UInt8);
        if (propertyText(blank, property.name) == kUnknownProperty) {
            choices_->insertItem(0, "unknown", "");
        }
        connect(choices_, &QComboBox::activated, this, [this] {
            isChosen_ = true;
            emit edited();
        });
    }
    setLayout(makeRow({control}));
    setFocusProxy(control);
    setToolTip(plainToolTip(property.help));
    setChannel({});
}

void PropertyField::setChannel(std::optional<std::int64_t> channel) {
    channel_ = channel;
    setAccessibleName(QString::fromStdString(property_.label) +
                      (channel ? QString(" of channel %1").arg(*channel) : ""));
    focusProxy()->setAccessibleName(accessibleName());
    if (line_ != nullptr) {
        line_->setModified(false);
    }
    refresh();
}

void PropertyField::commit() {
    if (std::exchange(isChosen_, false)) {
        draft_.set(property_, channel_, choices_->currentData().toString().toStdString());
    } else if (line_ != nullptr && line_->isModified()) {
        std::string typed = line_->text().trimmed().toStdString();
        // Only lists of three or more are typed into one field, so a lone comma is a decimal one.
        if (std::ranges::count(typed, ',') == 1) {
            std::ranges::replace(typed, ',', '.');
        }
        draft_.set(property_, channel_, typed);
        line_->setModified(false);
    }
}

void PropertyField::refresh() {
    const std::optional<std::string> value = draft_.text(property_, channel_);
    const QString text = QString::fromStdString(value.value_or(""));
    if (choices_ != nullptr) {
        choices_->setPlaceholderText(value ? text : "differs");
        choices_->setCurrentIndex(value ? choices_->findData(text) : -1);
    } else if (!line_->isModified()) {
        line_->setPlaceholderText(value ? "unknown" : "differs");
        line_->setText(text);
        line_->setCursorPosition(0);
    }
}

}  // namespace voxkiln
