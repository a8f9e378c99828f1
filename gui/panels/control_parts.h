#pragma once

#include <QComboBox>
#include <QLabel>
#include <QVBoxLayout>

#include "core/ops/parameter.h"
#include "gui/model/support/app_terms.h"
#include "gui/panels/widgets.h"

// What the controls of a step's settings are made of.

namespace voxkiln {

inline bool mayBeLeftOut(const Parameter& parameter) {
    return !parameter.required && parameter.defaultValue.empty();
}

/// What the file should have said is not found by the step.
inline QString placeholderOf(const Parameter& parameter) {
    return parameter.fromOptics != nullptr ? "not set" : "auto";
}

inline QLabel* labelFor(const Parameter& parameter, QWidget& input) {
    input.setAccessibleName(QString::fromStdString(parameter.label));
    return makeLabel(QString::fromStdString(withMicroSign(parameter.label)));
}

inline QVBoxLayout* makeColumn(QWidget& control) {
    auto* column = new QVBoxLayout(&control);
    column->setContentsMargins({});
    column->setSpacing(3);
    return column;
}

inline QComboBox* makeComboBox() {
    auto* box = new QComboBox;
    ignoreWheelUnlessFocused(*box);
    return box;
}

}  // namespace voxkiln
