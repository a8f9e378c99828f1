#pragma once

#include <QFrame>

class QLabel;
class QToolButton;

namespace voxkiln {

class Workspace;

/// Appears when the open stack records the steps that made it, and offers to load them.
class RecordedStepsOffer : public QFrame {
public:
    explicit RecordedStepsOffer(Workspace& workspace);

private:
    void refresh();
    void load();

    Workspace& workspace_;
    QLabel* text_;
    QToolButton* load_;
};

}  // namespace voxkiln
