#pragma once

#include <QToolButton>
#include <functional>

namespace voxkiln {

/// A button that looks like text, for a lesser command.
inline QToolButton* makeLinkButton(const QString& text, const QString& toolTip,
                                   const std::function<void()>& onClick) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setToolTip(toolTip);
    button->setProperty("link", true);
    button->setAutoRaise(true);
    button->setCursor(Qt::PointingHandCursor);
    QObject::connect(button, &QToolButton::clicked, button, onClick);
    return button;
}

}  // namespace voxkiln
