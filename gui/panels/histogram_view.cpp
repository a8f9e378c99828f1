#include "gui/panels/histogram_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "core/ops/render/colour_map.h"
#include "gui/model/layers/display.h"
#include "gui/model/support/numbers.h"
#include "gui/view/annotations.h"

namespace voxkiln {
namespace {

constexpr double kHistogramBins = 128;

}  // namespace

void drawPlotGround(QPainter& painter, const QWidget& widget) {
    painter.setPen(widget.hasFocus() ? QPen(widget.palette().highlight(), 1) : QPen(Qt::NoPen));
    painter.setBrush(widget.palette().base());
    painter.drawRoundedRect(QRectF(widget.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
}

void drawColourStrip(QPainter& painter, const QRectF& strip, const ChannelLook& look, const Interval& span) {
    const ColourMap colourOf(look);
    QImage colours(256, 1, QImage::Format_RGB32);
    for (int x = 0; x < colours.width(); ++x) {
        colours.setPixel(x, 0, colourOf(std::lerp(span.low, span.high, (x + 0.5) / colours.width())));
    }
    painter.drawImage(strip, colours);
}

HistogramView::HistogramView(Display& display) : display_(display) {
    setAccessibleName("Histogram");
    setToolTip(
        "How often each value occurs, on a logarithmic scale. Drag the two lines to set the contrast.\n"
        "Keys: Left and Right move the low end, Up and Down the high end.");
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::SizeHorCursor);
    setFixedHeight(fontMetrics().height() * 7 / 2);
    connect(&display, &Display::lookChanged, this, &HistogramView::refresh);
    connect(&display, &Display::levelsChanged, this, &HistogramView::refresh);
}

void HistogramView::refresh() {
    update();
    if (holdsHigh_) {
        return;
    }
    const Levels levels = display_.levels(display_.frame().c);
    const Interval contrast = display_.look(display_.frame().c).contrast;
    // One hot pixel must not squeeze all else into the first bin.
    const double spare = levels.bulk.high - levels.bulk.low;
    span_ = {std::min(std::max(levels.range.low, levels.bulk.low - spare), contrast.low),
             std::max(std::min(levels.range.high, levels.bulk.high + spare), contrast.high)};
    // Bins that held unequal numbers of whole values would draw a comb.
    const bool isWhole = levels.samples && std::ranges::all_of(*levels.samples, [](double value) {
                             return value == std::floor(value);
                         });
    double bins = kHistogramBins;
    if (isWhole) {
        span_.low = std::floor(span_.low);
        const double binWidth = std::ceil((span_.high - span_.low) / kHistogramBins);
        bins = std::clamp(std::ceil((span_.high - span_.low) / binWidth), 1.0, kHistogramBins);
        span_.high = std::max(span_.high, span_.low + bins * binWidth);
    }
    // The slack keeps whole values off the edges of the bins.
    const double slack = isWhole ? 1e-3 : 0;
    counts_ = levels.histogram({span_.low - slack, span_.high},
                               static_cast<std::size_t>(std::isfinite(bins) ? bins : 1));
}

QRectF HistogramView::plot() const {
    return QRectF(rect()).adjusted(7, 4, -7, -10);
}

double HistogramView::positionOf(double value) const {
    return plot().left() + (value - span_.low) / (span_.high - span_.low) * plot().width();
}

void HistogramView::moveEnd(bool isHigh, double value) {
    const double step = roundNumberBelow((span_.high - span_.low) / 400);
    const double rounded = std::round(std::clamp(value, span_.low, span_.high) / step) * step;
    Interval contrast = display_.look(display_.frame().c).contrast;
    if (isHigh) {
        contrast.high = std::max(rounded, contrast.low + step);
    } else {
        contrast.low = std::min(rounded, contrast.high - step);
    }
    display_.setContrast(contrast);
}

void HistogramView::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        const Interval contrast = display_.look(display_.frame().c).contrast;
        holdsHigh_ = event->position().x() > (positionOf(contrast.low) + positionOf(contrast.high)) / 2;
        mouseMoveEvent(event);
    }
}

void HistogramView::mouseMoveEvent(QMouseEvent* event) {
    if (holdsHigh_) {
        moveEnd(*holdsHigh_,
                std::lerp(span_.low, span_.high, (event->position().x() - plot().left()) / plot().width()));
    }
}

void HistogramView::mouseReleaseEvent(QMouseEvent* /*event*/) {
    holdsHigh_.reset();
    refresh();
}

void HistogramView::keyPressEvent(QKeyEvent* event) {
    const Interval contrast = display_.look(display_.frame().c).contrast;
    const double nudge = (span_.high - span_.low) / 100;
    switch (event->key()) {
        case Qt::Key_Left: moveEnd(false, contrast.low - nudge); break;
        case Qt::Key_Right: moveEnd(false, contrast.low + nudge); break;
        case Qt::Key_Down: moveEnd(true, contrast.high - nudge); break;
        case Qt::Key_Up: moveEnd(true, contrast.high + nudge); break;
        default: QWidget::keyPressEvent(event);
    }
}

void HistogramView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    drawPlotGround(painter, *this);
    const QRectF area = plot();
    if (counts_.empty() || !std::isfinite(span_.high - span_.low)) {
        return;
    }
    const double tallest = std::log1p(std::max(1, std::ranges::max(counts_)));
    const double binWidth = area.width() / static_cast<double>(counts_.size());
    QPolygonF outline{area.bottomLeft()};
    double left = area.left();
    for (const int count : counts_) {
        const double top = area.bottom() - std::log1p(count) / tallest * area.height();
        outline << QPointF(left, top) << QPointF(left + binWidth, top);
        left += binWidth;
    }
    painter.setPen(Qt::NoPen);
    painter.setBrush(palette().placeholderText());
    painter.drawPolygon(outline << area.bottomRight());

    const ChannelLook look = display_.look(display_.frame().c);
    drawColourStrip(painter, {area.left(), area.bottom() + 2, area.width(), 5}, look, span_);
    for (const double end : {look.contrast.low, look.contrast.high}) {
        const double x = positionOf(end);
        painter.setPen(QPen(palette().highlight(), 2));
        painter.drawLine(QLineF(x, area.top(), x, area.bottom() + 7));
        drawHandle(painter, {x, area.center().y()}, palette().highlight().color(), 5);
    }
}

}  // namespace voxkiln
