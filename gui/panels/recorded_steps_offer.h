#pragma once

#include <QFrame>

class QLabel;
class QToolButton;

namespace voxkiln {

class Document;
class Projects;

/// Appears when the open stack records the steps that made it, and offers to load them.
class RecordedStepsOffer : public QFrame {
public:
    explicit RecordedStepsOffer(Document& document, const Projects& projects);

private:
    void refresh();
    void load();

    Document& document_;
    const Projects& projects_;
    QLabel* text_;
    QToolButton* load_;
};

}  // namespace voxkiln
