#pragma once

#include <QScrollArea>
#include <QTimer>
#include <vector>
#include "gui/panels/step_models.h"

class QLabel;
class QVBoxLayout;

namespace voxkiln {

class StepCard;

/// A card for each step, which can be dragged to another place.
class StepList : public QScrollArea {
public:
    explicit StepList(const StepModels& models);

    /// New cards appear one at a time, so that a long pipeline does not hold up the window.
    bool isFilling() const;

private:
    void matchPipeline();
    void refreshCards();
    StepCard* makeCard(std::size_t index);
    void chainFocus();
    void reveal(StepCard* card);
    /// How many cards lie above the pointer.
    std::size_t gapAtPointer() const;
    void followDrag();
    void drop(std::size_t index);

    StepModels models_;
    QVBoxLayout* column_;
    QLabel* invitation_;
    QFrame* dropMark_;
    std::vector<StepCard*> cards_;
    QPoint pointer_;  ///< on the screen, during a drag
    QTimer nextCard_;
    QTimer dragTicks_;
};

}  // namespace voxkiln
