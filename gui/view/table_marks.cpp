#include "gui/view/table_marks.h"

#include <cmath>

#include "core/ops/render/colour_map.h"
#include "gui/model/layers/display.h"
#include "gui/model/tables/table_link.h"
#include "gui/view/annotations.h"
#include "gui/view/viewport.h"

namespace voxkiln {
namespace {

constexpr double kSpotRing = 6;
/// More would hide the picture, and keep the window waiting.
constexpr int kMostMarksDrawn = 2000;

void drawRing(QPainter& painter, const QPointF& centre, double radius, const QColor& colour, double width) {
    painter.setBrush(Qt::NoBrush);
    // A bright spot may be as large as its ring, and of its colour.
    painter.setPen(QPen(QColor(0, 0, 0, 170), width + 2));
    painter.drawEllipse(centre, radius, radius);
    painter.setPen(QPen(colour, width));
    painter.drawEllipse(centre, radius, radius);
}

/// The channel's own colour tells whose spot it is. A grey ring would pass for a part of the image.
QColor ringColourOf(const ChannelLook& look) {
    const QColor own(ColourMap(look)(look.contrast.high));
    return own.saturation() > 128 ? own.lighter(140) : QColor(0xff7a59);
}

void drawSelectedMark(QPainter& painter, const Viewport& view, const TableMark& mark) {
    if (!mark.box) {
        drawRing(painter, view.positionOf(mark.position), 2 * kSpotRing, Qt::white, 2);
        return;
    }
    QPolygonF corners;
    for (const Vector3& parts :
         {Vector3{0, 0, 0}, {0, 0, 1}, {0, 1, 0}, {0, 1, 1}, {1, 0, 0}, {1, 0, 1}, {1, 1, 0}, {1, 1, 1}}) {
        corners << view.positionOf(Viewport::pointIn(*mark.box, parts));
    }
    painter.setPen(QPen(Qt::white, 2));
    for (int corner = 0; corner < 8; ++corner) {
        for (const int along : {1, 2, 4}) {
            if ((corner & along) == 0) {
                painter.drawLine(corners[corner], corners[corner | along]);
            }
        }
    }
}

}  // namespace

void drawTableMarks(QPainter& painter, const Viewport& view, const Display& display,
                    const TableLink& tableLink, std::optional<MarkedSlice> slice) {
    const auto isInSight = [&](const TableMark& mark) {
        if (!slice || !display.isShown(mark.channel)) {
            return display.isShown(mark.channel);
        }
        return mark.box ? (*mark.box)[slice->normal].contains({slice->index, slice->index + 1})
                        : std::abs(mark.position[slice->normal] - static_cast<double>(slice->index)) < 1.5;
    };
    std::map<std::int64_t, QColor> colours;
    for (const std::int64_t channel : display.shownChannels()) {
        colours[channel] = ringColourOf(display.look(channel));
    }
    int drawn = 0;
    const auto ring = [&](const TableMark& mark) {
        if (isInSight(mark) && QRectF(view.rect()).contains(view.positionOf(mark.position)) &&
            ++drawn <= kMostMarksDrawn) {
            drawRing(painter, view.positionOf(mark.position), kSpotRing, colours.at(mark.channel), 2);
        }
    };
    for (const TableMark& mark : tableLink.marks()) {
        if (!mark.label && tableLink.standsOut(mark)) {
            ring(mark);
        }
    }
    for (const TakenPoint& point : tableLink.takenPoints()) {
        ring({.channel = point.channel, .position = point.position});
    }
    if (drawn > kMostMarksDrawn) {
        drawTag(painter, QString("Only %1 are marked").arg(kMostMarksDrawn), {view.width() - 4.0, 4},
                Qt::AlignRight);
    }
    if (const TableMark* mark = tableLink.selected(); mark != nullptr && isInSight(*mark)) {
        drawSelectedMark(painter, view, *mark);
    }
}

const TableMark* markAt(const Viewport& view, const Display& display, const TableLink& tableLink,
                        const QPointF& position) {
    const TableMark* nearest = nullptr;
    double reach = kSpotRing + 2;
    for (const TableMark& mark : tableLink.marks()) {
        const double distance = QLineF(view.positionOf(mark.position), position).length();
        if (!mark.label && display.isShown(mark.channel) && distance < reach) {
            nearest = &mark;
            reach = distance;
        }
    }
    return nearest;
}

}  // namespace voxkiln
