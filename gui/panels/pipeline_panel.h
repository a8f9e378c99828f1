#pragma once

#include <QWidget>

class QAction;
class QComboBox;
class QLabel;

namespace voxkiln {

class Workspace;

/// The list of steps, with the state of the preview and the button that exports.
class PipelinePanel : public QWidget {
public:
    PipelinePanel(Workspace& workspace, QAction& exportAction);

private:
    QLayout* makeHeader();
    QLayout* makePreviewRow();
    void refreshStatus();
    void refreshResult();
    void refreshComponents();

    Workspace& workspace_;
    QLabel* notices_;
    QLabel* status_;
    QWidget* partial_;
    QLabel* partialText_;
    QLabel* result_;
    QComboBox* component_;
};

}  // namespace voxkiln
