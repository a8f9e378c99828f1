#pragma once

#include <QMenu>
#include "gui/panels/step_models.h"

namespace voxkiln {

/// Adds steps and presets, sweeps their settings and controls the preview.
class StepsMenu : public QMenu {
public:
    StepsMenu(QWidget& window, const StepModels& models);

private:
    void addPresets(QMenu& menu);
    void addOperations(QMenu& menu);

    StepModels models_;
};

}  // namespace voxkiln
