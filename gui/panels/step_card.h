#pragma once

#include <QFrame>
#include <vector>

#include "core/pipeline/pipeline.h"
#include "gui/panels/step_models.h"

class QCheckBox;
class QLabel;
class QToolButton;

namespace voxkiln {

class ParameterControl;

/// One step of the pipeline, with its settings. Its object name is the step's id. A click on it shows the
/// step's result.
class StepCard : public QFrame {
    Q_OBJECT

public:
    StepCard(const StepModels& models, std::size_t index);

    bool isFor(const Step& step) const { return step.id == id_ && step.operation == operation_.name; }
    /// Call it whenever the step's place may have changed, before anything else.
    void setIndex(std::size_t index) { index_ = index; }
    void refresh();
    /// Whether it has been refreshed, which makes the controls that are in sight. That is most of its cost.
    bool isFilled() const { return isFilled_; }
    /// Takes the card away. It may be in the middle of handling a click, so it is deleted later.
    void retire();

signals:
    /// Comes for each move of the pointer while it holds the card.
    void dragged(QPoint globalPosition);
    void dropped(std::size_t index);
    void controlsAdded();

private:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

    QLayout* makeHeader();
    QLayout* makeFooter();
    void makeSettings();
    void makeCommands();
    void refreshControls(const Step& step);
    void addControl(std::size_t at, const Parameter& parameter);
    void refreshOverrides(const Step& step);
    void refreshTime();
    std::string measuredValues() const;
    std::string errorText() const;
    bool isShown() const;

    StepModels models_;
    std::size_t index_;
    std::string id_;
    const Operation& operation_;
    const Parameter inputParameter_;
    QCheckBox* enabled_;
    QLabel* title_;
    QWidget* body_;
    /// One for each of the operation's parameters, and last the input. Each is null until it is needed.
    std::vector<ParameterControl*> controls_;
    QLabel* opticsChannel_;
    QWidget* overrides_;
    QLabel* overridesText_;
    QToolButton* more_ = nullptr;
    QToolButton* sweep_ = nullptr;
    QLabel* time_;
    QLabel* measured_;
    QLabel* error_;
    QAction* moveUp_ = nullptr;
    QAction* moveDown_ = nullptr;
    std::optional<QPoint> pressedAt_;
    bool dragging_ = false;
    bool expanded_ = false;
    bool isFilled_ = false;
    bool retired_ = false;
};

}  // namespace voxkiln
