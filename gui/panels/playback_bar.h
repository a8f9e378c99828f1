#pragma once

#include <QWidget>

class QLabel;
class QSpinBox;

namespace voxkiln {

class Display;
class Document;
class IndexSlider;

/// The sliders through slices and time, each with a button that plays it.
class PlaybackBar : public QWidget {
public:
    explicit PlaybackBar(const Document& document, Display& display);

private:
    void refresh();

    const Document& document_;
    Display& display_;
    IndexSlider* slice_;
    IndexSlider* time_;
    QLabel* clock_;
    QSpinBox* speed_;
};

}  // namespace voxkiln
