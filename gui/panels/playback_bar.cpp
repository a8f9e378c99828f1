#include "gui/panels/playback_bar.h"

#include <QSlider>
#include <QSpinBox>
#include <QToolButton>

#include "gui/model/document/document.h"
#include "gui/model/layers/display.h"
#include "gui/model/support/numbers.h"
#include "gui/panels/widgets.h"

namespace voxkiln {

/// Steps along one axis, and hides itself if that axis has length 1.
class IndexSlider : public QWidget {
public:
    IndexSlider(const QString& name, const QString& playName, Display& display, Playing plays,
                const std::function<void(int)>& onChoice)
        : display_(display),
          plays_(plays),
          letter_(makeLabel()),
          slider_(new QSlider(Qt::Horizontal)),
          number_(new QSpinBox),
          play_(makeIconButton("play", playName, [&display, plays] {
              display.setOption(&ViewOptions::playing,
                                display.options().playing == plays ? Playing::Nothing : plays);
          })) {
        slider_->setAccessibleName(name);
        slider_->setToolTip(name);
        number_->setAccessibleName(name + " number");
        number_->setFixedWidth(fontMetrics().horizontalAdvance("000000000"));
        number_->setKeyboardTracking(false);
        number_->setToolTip(name + ", counted from 0");
        play_->setCheckable(true);
        setLayout(makeRow({play_, letter_, slider_, number_}));
        connect(slider_, &QSlider::valueChanged, this, onChoice);
        connect(number_, &QSpinBox::valueChanged, this, onChoice);
        connect(play_, &QToolButton::toggled, this,
                [this](bool playing) { play_->setIcon(themedIcon(playing ? "pause" : "play")); });
    }

    void present(const std::string& letter, std::int64_t index, std::int64_t length) {
        const QSignalBlocker quietSlider(slider_);
        const QSignalBlocker quietNumber(number_);
        letter_->setText(QString::fromStdString(letter));
        slider_->setMaximum(static_cast<int>(length - 1));
        slider_->setValue(static_cast<int>(index));
        number_->setMaximum(slider_->maximum());
        number_->setValue(slider_->value());
        play_->setChecked(display_.options().playing == plays_);
        setVisible(length > 1);
    }

private:
    const Display& display_;
    Playing plays_;
    QLabel* letter_;
    QSlider* slider_;
    QSpinBox* number_;
    QToolButton* play_;
};

PlaybackBar::PlaybackBar(const Document& document, Display& display)
    : document_(document), display_(display), clock_(makeLabel({}, Tone::Quiet)), speed_(new QSpinBox) {
    clock_->setObjectName("clock");
    clock_->setToolTip("When this time point was taken");
    clock_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    slice_ = new IndexSlider("Slice", "Play the slices", display, Playing::Slices,
                             [&](int slice) { display.setSlice(slice); });
    time_ = new IndexSlider("Time point", "Play the time points", display, Playing::Time, [&](int time) {
        display.setFrame({time, display.frame().c});
    });
    speed_->setAccessibleName("Playing speed");
    speed_->setToolTip("Playing speed in frames a second. It drops if frames take longer to read or filter.");
    speed_->setRange(1, Display::kMostFramesPerSecond);
    speed_->setSuffix(" fps");
    speed_->setKeyboardTracking(false);
    connect(speed_, &QSpinBox::valueChanged, this,
            [&display](int speed) { display.setOption(&ViewOptions::framesPerSecond, speed); });
    QHBoxLayout* row = makeRow({slice_, time_, clock_, speed_});
    row->setStretch(0, 1);
    row->setStretch(1, 1);
    setLayout(row);
    connect(&display, &Display::placeChanged, this, &PlaybackBar::refresh);
    connect(&display, &Display::optionsChanged, this, &PlaybackBar::refresh);
}

void PlaybackBar::refresh() {
    if (!document_.source()) {
        return;
    }
    const Shape& shape = document_.source()->info().shape;
    const Timing& timing = document_.source()->info().timing;
    slice_->present(axisName(display_.normal()), display_.slice(), shape.space[display_.normal()]);
    time_->present("t", display_.frame().t, shape.t);
    clock_->setVisible(shape.t > 1 && timing.isKnown());
    clock_->setText(QString::fromStdString(formatClock(timing, display_.frame().t)));
    // The last time is the longest, and the sliders should not move while time plays.
    clock_->setMinimumWidth(
        fontMetrics().horizontalAdvance(QString::fromStdString(formatClock(timing, shape.t - 1) + " ")));
    if (speed_->value() != display_.options().framesPerSecond) {
        speed_->setValue(display_.options().framesPerSecond);
    }
    setVisible(shape.t > 1 || shape.space[display_.normal()] > 1);
}

}  // namespace voxkiln
