#pragma once

#include <QScrollArea>
#include <QTimer>
#include <vector>

class QLabel;
class QVBoxLayout;

namespace voxkiln {

class StepCard;
class Workspace;

/// A card for each step, which can be dragged to another place.
class StepList : public QScrollArea {
public:
    explicit StepList(Workspace& workspace);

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

    Workspace& workspace_;
    QVBoxLayout* column_;
    QLabel* invitation_;
    QFrame* dropMark_;
    std::vector<StepCard*> cards_;
    QPoint pointer_;  ///< on the screen, during a drag
    QTimer nextCard_;
    QTimer dragTicks_;
};

}  // namespace voxkiln
