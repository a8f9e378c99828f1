#include "gui/view/annotations.h"

#include <algorithm>

#include "gui/model/support/numbers.h"

namespace voxkiln {
namespace {

constexpr double kMargin = 8;
constexpr QColor kPlate(0, 0, 0, 175);

}  // namespace

QRectF drawTag(QPainter& painter, const QString& text, const QPointF& anchor, Qt::Alignment corner,
               const QColor& colour) {
    const QMarginsF padding(6, 2, 6, 2);
    const QRectF room(0, 0, painter.window().width() - 3 * kMargin, 0);
    QRectF plate = painter.boundingRect(room, Qt::TextWordWrap, text).marginsAdded(padding);
    plate.moveTo(anchor.x() - (corner.testFlag(Qt::AlignRight) ? plate.width() : 0),
                 anchor.y() - (corner.testFlag(Qt::AlignBottom) ? plate.height() : 0));
    painter.setPen(Qt::NoPen);
    painter.setBrush(kPlate);
    painter.drawRoundedRect(plate, 3, 3);
    painter.setPen(colour);
    painter.drawText(plate.marginsRemoved(padding), Qt::TextWordWrap | Qt::TextDontClip, text);
    return plate;
}

void drawNotices(QPainter& painter, const QStringList& notices) {
    QPointF anchor(kMargin / 2, kMargin / 2);
    for (const QString& notice : notices) {
        if (!notice.isEmpty()) {
            anchor.setY(drawTag(painter, notice, anchor, Qt::AlignLeft).bottom() + 4);
        }
    }
}

void drawScaleBar(QPainter& painter, const QSizeF& view, double pixelsPerUnit, bool calibrated) {
    const double longestBar = std::clamp(view.width() / 4, 60.0, 200.0);
    constexpr double kThickness = 4;
    const double length = roundNumberBelow(longestBar / pixelsPerUnit);
    QRectF bar(view.width() - 2 * kMargin - length * pixelsPerUnit, view.height() - 2 * kMargin,
               length * pixelsPerUnit, kThickness);
    const QString text = QString::fromStdString(formatLength(length, calibrated));
    const double overhang = std::max(0.0, painter.fontMetrics().horizontalAdvance(text) - bar.width()) / 2;
    bar.translate(-overhang, 0);
    const QRectF plate = bar.adjusted(-6 - overhang, -painter.fontMetrics().height() - 4, 6 + overhang, 5);
    painter.setPen(Qt::NoPen);
    painter.setBrush(kPlate);
    painter.drawRoundedRect(plate, 3, 3);
    painter.fillRect(bar, Qt::white);
    painter.setPen(Qt::white);
    painter.drawText(plate.adjusted(0, 2, 0, 0), Qt::AlignHCenter | Qt::TextDontClip, text);
}

void drawHandle(QPainter& painter, const QPointF& position, const QColor& colour, double radius) {
    painter.setPen(QPen(Qt::black, 1));
    painter.setBrush(colour);
    painter.drawEllipse(position, radius, radius);
}

}  // namespace voxkiln
