#include "gui/panels/bars.h"

#include <QPushButton>

#include "core/base/error.h"
#include "gui/model/support/app_terms.h"

namespace voxkiln {

void layOutBar(QFrame& bar, std::initializer_list<QWidget*> widgets) {
    QHBoxLayout* row = makeRow(widgets);
    row->setContentsMargins(12, 6, 9, 6);
    row->setStretch(0, 1);
    bar.setLayout(row);
    bar.setProperty("bar", true);
}

MessageBar::MessageBar() : text_(makeParagraph()), offer_(makeButton({}, [this] { offered_(); })) {
    layOutBar(*this, {text_, offer_, makeButton("Close", [this] { hide(); })});
    tell({});
}

void MessageBar::tell(const QString& text, Tone tone) {
    text_->setText(text);
    setTone(*text_, tone);
    offer_->hide();
    setHidden(text.isEmpty());
}

void MessageBar::offer(const QString& label, std::function<void()> action) {
    offered_ = std::move(action);
    offer_->setText(label);
    offer_->show();
}

void MessageBar::attempt(const QString& what, const std::function<void()>& action,
                         const std::function<void()>& onFileError) {
    try {
        tell({});
        action();
    } catch (const Error& error) {
        tell("Could not " + what + ": " + QString::fromStdString(inAppTerms(error)), Tone::Error);
        if (onFileError && dynamic_cast<const FileError*>(&error) != nullptr) {
            onFileError();
        }
    }
}

}  // namespace voxkiln
