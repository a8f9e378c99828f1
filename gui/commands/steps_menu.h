#pragma once

#include <QMenu>

namespace voxkiln {

class Workspace;

/// Adds steps and presets, sweeps their settings and controls the preview.
class StepsMenu : public QMenu {
public:
    StepsMenu(QWidget& window, Workspace& workspace);

private:
    void addPresets(QMenu& menu);
    void addOperations(QMenu& menu);

    Workspace& workspace_;
};

}  // namespace voxkiln
