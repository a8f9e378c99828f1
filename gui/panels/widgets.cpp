#include "gui/panels/widgets.h"

#include <QEvent>
#include <QLineEdit>
#include <QPushButton>
#include <QStyle>
#include <QToolButton>
#include <array>

namespace voxkiln {
namespace {

class WheelGuard : public QObject {
public:
    using QObject::QObject;

    bool eventFilter(QObject* watched, QEvent* event) override {
        if (event->type() != QEvent::Wheel || static_cast<QWidget*>(watched)->hasFocus()) {
            return false;
        }
        event->ignore();
        return true;
    }
};

}  // namespace

QLabel* makeLabel(const QString& text, Tone tone) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    setTone(*label, tone);
    return label;
}

QLabel* makeParagraph(const QString& text, Tone tone) {
    QLabel* label = makeLabel(text, tone);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    // A long path must not widen the window.
    label->setMinimumWidth(1);
    return label;
}

void setTextOrHide(QLabel& label, const std::string& text) {
    label.setText(QString::fromStdString(text));
    label.setHidden(text.empty());
}

void updateField(QLineEdit& field, const std::string& text) {
    if (!field.isModified() && field.text().toStdString() != text) {
        field.setText(QString::fromStdString(text));
        field.setCursorPosition(0);
    }
}

void setTone(QWidget& widget, Tone tone) {
    constexpr std::array kNames{"normal", "quiet", "heading", "title", "warning", "error"};
    const QString name = kNames.at(static_cast<std::size_t>(tone));
    if (widget.property("tone") != name) {
        widget.setProperty("tone", name);
        widget.style()->polish(&widget);
    }
}

QPushButton* makeButton(const QString& text, const std::function<void()>& onClick) {
    auto* button = new QPushButton(text);
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, button, onClick);
    return button;
}

QToolButton* makeIconButton(const QString& icon, const QString& name, const std::function<void()>& onClick) {
    auto* button = new QToolButton;
    button->setIcon(themedIcon(icon));
    button->setAutoRaise(true);
    button->setToolTip(name);
    button->setAccessibleName(name);
    QObject::connect(button, &QToolButton::clicked, button, onClick);
    return button;
}

QString asSentence(const std::string& message) {
    const QString text = QString::fromStdString(message);
    return text.left(1).toUpper() + text.mid(1);
}

QString plainToolTip(const std::string& text) {
    return text.empty() ? QString() : "<p>" + QString::fromStdString(text).toHtmlEscaped() + "</p>";
}

QHBoxLayout* makeRow(std::initializer_list<QWidget*> widgets) {
    auto* row = new QHBoxLayout;
    row->setContentsMargins({});
    for (QWidget* widget : widgets) {
        if (widget != nullptr) {
            row->addWidget(widget);
        } else {
            row->addStretch(1);
        }
    }
    return row;
}

void ignoreWheelUnlessFocused(QWidget& widget) {
    widget.setFocusPolicy(Qt::StrongFocus);
    widget.installEventFilter(new WheelGuard(&widget));
}

}  // namespace voxkiln
