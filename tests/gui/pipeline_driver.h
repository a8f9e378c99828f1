#pragma once

#include "tests/gui/driver.h"

namespace voxkiln {

inline QString settingOf(const Driver& app, std::size_t step, const std::string& key) {
    const auto& settings = app.workspace.document.pipeline().steps.at(step).settings;
    return settings.contains(key) ? QString::fromStdString(settings.at(key)) : "not set";
}

/// Steps that subtract these numbers.
inline void addSubtractions(Driver& app, const QStringList& numbers) {
    for (const QString& number : numbers) {
        type(find(app.addStep("subtract"), "other"), number);
    }
    app.settle();
}

inline void clickAt(const QWidget& widget, const QPointF& position) {
    QTest::mouseClick(widget.window()->windowHandle(), Qt::LeftButton, {},
                      widget.mapTo(widget.window(), position).toPoint());
}

}  // namespace voxkiln
