#pragma once

#include "core/ops/markings/marking.h"
#include "gui/panels/parameter_control.h"

class QLabel;
class QListWidget;

namespace voxkiln {

/// Lists what has been drawn or clicked in the views. Entries can be removed, and renamed if they have names.
class MarkingsControl : public ParameterControl {
public:
    MarkingsControl(const Parameter& parameter, OnEdit onEdit);

    void present(const std::string& text, const StepSurroundings& surroundings) override;

private:
    void removeSelected();
    void rename(int row);

    OnEdit onEdit_;
    std::optional<std::string> text_;
    std::vector<Marking> markings_;
    QListWidget* list_;
    QLabel* hint_;
    QWidget* remove_;
};

}  // namespace voxkiln
