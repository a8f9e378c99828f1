#pragma once

#include <QWidget>
#include <optional>

#include "core/ops/render/channel_look.h"

namespace voxkiln {

class Display;

/// Fills a widget that holds a plot as a text field is filled, with a frame while it has the focus.
void drawPlotGround(QPainter& painter, const QWidget& widget);
/// The colours that `look` gives to the values in `span`, from left to right.
void drawColourStrip(QPainter& painter, const QRectF& strip, const ChannelLook& look, const Interval& span);

/// The values of the selected channel, with the two ends of its contrast to drag.
class HistogramView : public QWidget {
public:
    explicit HistogramView(Display& display);

    double positionOf(double value) const;

private:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

    void refresh();
    QRectF plot() const;
    void moveEnd(bool isHigh, double value);

    Display& display_;
    Interval span_{0, 1};  ///< stays put during a drag
    std::vector<int> counts_;
    std::optional<bool> holdsHigh_;
};

}  // namespace voxkiln
