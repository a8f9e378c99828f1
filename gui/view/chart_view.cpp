#include "gui/view/chart_view.h"

#include <QMetaMethod>
#include <QMouseEvent>
#include <QPainter>

namespace voxkiln {

ChartView::ChartView(const QString& name) {
    setAccessibleName(name);
    setMouseTracking(true);
    setMinimumSize(200, 100);
}

void ChartView::setChart(Chart chart) {
    chart_ = std::move(chart);
    picture_ = {};
    update();
}

void ChartView::setCursorLine(std::optional<double> x) {
    cursor_ = x;
    update();
}

const ChartPicture& ChartView::picture() {
    if (picture_.image.isNull() || picture_.image.devicePixelRatio() != devicePixelRatioF()) {
        picture_ = {chart_, size(), devicePixelRatioF(), font(), palette()};
    }
    return picture_;
}

QPointF ChartView::positionOf(const QPointF& value) {
    return picture().toImage.map(value);
}

QPointF ChartView::valueAt(const QPointF& position) {
    // Qt's own inverse gives up on the small factors of large values.
    const QTransform& map = picture().toImage;
    return {(position.x() - map.dx()) / map.m11(), (position.y() - map.dy()) / map.m22()};
}

QImage ChartView::printable() const {
    constexpr QSize kSize(540, 360);
    constexpr double kPixelRatio = 3;
    QPalette paper = palette();
    paper.setColor(QPalette::Base, Qt::white);
    paper.setColor(QPalette::Text, Qt::black);
    paper.setColor(QPalette::PlaceholderText, Qt::darkGray);
    return ChartPicture(chart_, kSize, kPixelRatio, font(), paper).image;
}

void ChartView::paintEvent(QPaintEvent* /*event*/) {
    const QRectF area = picture().area;
    QPainter painter(this);
    painter.drawImage(0, 0, picture().image);
    painter.setClipRect(area);
    painter.setPen(QPen(palette().text(), 1, Qt::DashLine));
    if (cursor_) {
        const double x = positionOf({*cursor_, 0}).x();
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
    }
    if (drag_ && isSignalConnected(QMetaMethod::fromSignal(&ChartView::framed))) {
        painter.drawRect(QRectF(drag_->p1(), drag_->p2()));
    }
}

void ChartView::changeEvent(QEvent* event) {
    picture_ = {};
    QWidget::changeEvent(event);
}

void ChartView::resizeEvent(QResizeEvent* /*event*/) {
    picture_ = {};
}

void ChartView::leaveEvent(QEvent* /*event*/) {
    emit pointedAt({});
}

void ChartView::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        drag_.emplace(event->position(), event->position());
    }
}

void ChartView::mouseMoveEvent(QMouseEvent* event) {
    if (drag_) {
        drag_->setP2(event->position());
        update();
    }
    emit pointedAt(picture().area.contains(event->position()) ? std::optional(valueAt(event->position()).x())
                                                              : std::nullopt);
}

void ChartView::mouseReleaseEvent(QMouseEvent* /*event*/) {
    constexpr double kTremor = 4;
    const std::optional<QLineF> drag = std::exchange(drag_, {});
    update();
    if (drag && drag->length() > kTremor) {
        emit framed(QRectF(valueAt(drag->p1()), valueAt(drag->p2())).normalized());
    } else if (drag) {
        emit clicked(drag->p1(), valueAt(drag->p1()));
    }
}

}  // namespace voxkiln
