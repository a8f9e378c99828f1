#pragma once

#include <QCheckBox>
#include <QComboBox>

#include "gui/model/layers/display.h"

// Controls that stay in step with one of the display's options.

namespace voxkiln {

inline QCheckBox* makeOptionBox(const QString& text, const QString& toolTip, Display& display,
                                bool ViewOptions::*option) {
    auto* box = new QCheckBox(text);
    box->setToolTip(toolTip);
    box->setChecked(display.options().*option);
    QObject::connect(box, &QCheckBox::clicked, &display,
                     [&display, option](bool checked) { display.setOption(option, checked); });
    QObject::connect(&display, &Display::optionsChanged, box,
                     [box, &display, option] { box->setChecked(display.options().*option); });
    return box;
}

/// `items` are in the order of the enumeration: a text and a tool tip each.
template <class Enumeration>
QComboBox* makeOptionChoice(const QString& name, std::initializer_list<std::pair<QString, QString>> items,
                            Display& display, Enumeration ViewOptions::*option) {
    auto* box = new QComboBox;
    box->setAccessibleName(name);
    for (const auto& [text, toolTip] : items) {
        box->addItem(text);
        box->setItemData(box->count() - 1, toolTip, Qt::ToolTipRole);
    }
    const auto refresh = [box, &display, option] {
        box->setCurrentIndex(static_cast<int>(display.options().*option));
        box->setToolTip(box->currentData(Qt::ToolTipRole).toString());
    };
    refresh();
    QObject::connect(box, &QComboBox::activated, &display, [&display, option](int item) {
        display.setOption(option, static_cast<Enumeration>(item));
    });
    QObject::connect(&display, &Display::optionsChanged, box, refresh);
    return box;
}

}  // namespace voxkiln
