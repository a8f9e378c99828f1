#pragma once

#include <QWidget>

class QSpinBox;

namespace voxkiln {

class IndexSlider;
class Workspace;

/// The sliders through slices and time, each with a button that plays it.
class PlaybackBar : public QWidget {
public:
    explicit PlaybackBar(Workspace& workspace);

private:
    void refresh();

    Workspace& workspace_;
    IndexSlider* slice_;
    IndexSlider* time_;
    QSpinBox* speed_;
};

}  // namespace voxkiln
