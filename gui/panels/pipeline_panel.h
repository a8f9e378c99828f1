#pragma once

#include <QWidget>
#include "gui/panels/step_models.h"

class QAction;
class QComboBox;
class QLabel;

namespace voxkiln {

class History;
class Projects;

/// The list of steps, with the state of the preview and the button that exports.
class PipelinePanel : public QWidget {
public:
    PipelinePanel(const StepModels& models, History& history, const Projects& projects,
                  QAction& exportAction);

private:
    QLayout* makeHeader(History& history);
    QLayout* makePreviewRow();
    void refreshStatus();
    void refreshResult();
    void refreshComponents();

    StepModels models_;
    QLabel* notices_;
    QLabel* status_;
    QWidget* partial_;
    QLabel* partialText_;
    QLabel* result_;
    QComboBox* component_;
};

}  // namespace voxkiln
