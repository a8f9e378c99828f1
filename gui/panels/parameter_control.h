#pragma once

#include <QWidget>
#include <functional>

#include "gui/model/document/step_settings.h"

namespace voxkiln {

/// The widgets for one setting, chosen by its declaration alone. Its object name is the parameter's name.
class ParameterControl : public QWidget {
public:
    /// Gets the new value as text; empty means that it is to be reset.
    using OnEdit = std::function<void(const std::string&)>;

    /// `parameter` must outlive the control.
    static ParameterControl* create(const Parameter& parameter, const OnEdit& onEdit);

    /// Shows a value without calling back.
    virtual void present(const std::string& text, const StepSurroundings& surroundings) = 0;
};

}  // namespace voxkiln
