#include "gui/view/tool_marks.h"

#include <QPainterPath>

#include "core/ops/engine/grids.h"
#include "core/ops/render/colour_map.h"
#include "gui/model/tables/chart.h"
#include "gui/view/annotations.h"
#include "gui/view/viewport.h"

namespace voxkiln {
namespace {

QPolygonF pathOnScreen(const Viewport& view, const Marking& marking) {
    QPolygonF path;
    for (const Index3& point : marking.points) {
        path << view.positionOf(toVector(point));
    }
    return path;
}

/// With a dark rim, so that it shows on any picture.
void drawRimmed(QPainter& painter, const QPainterPath& path, const QColor& colour) {
    painter.strokePath(path, QPen(QColor(0, 0, 0, 170), 3.5));
    painter.strokePath(path, QPen(colour, 1.5));
}

void drawRegion(QPainter& painter, const Viewport& view, const Marking& region, const QColor& colour,
                bool withHandles) {
    QPainterPath outline;
    if (region.word == "polygon") {
        outline.addPolygon(pathOnScreen(view, region));
        if (!region.name.empty()) {
            outline.closeSubpath();
        }
    } else {
        const Box3 box =
            hull(Box3::at(region.points.front(), {1, 1, 1}), Box3::at(region.points.back(), {1, 1, 1}));
        const QRectF frame(view.positionOf(Viewport::pointIn(box, {0, 0, 0})),
                           view.positionOf(Viewport::pointIn(box, {1, 1, 1})));
        region.word == "box" ? outline.addRect(frame) : outline.addEllipse(frame);
    }
    drawRimmed(painter, outline, colour);
    if (!region.name.empty()) {
        drawTag(painter, QString::fromStdString(region.name),
                outline.boundingRect().bottomLeft() + QPointF(0, 5), Qt::AlignLeft, colour);
    }
    std::vector<Vector3> handles = withHandles ? Tools::handlesOf(region) : std::vector<Vector3>();
    handles.resize(std::min(handles.size(), region.points.size() + (region.name.empty() ? 0 : 1)));
    for (const Vector3& handle : handles) {
        drawHandle(painter, view.positionOf(handle), colour, 3.5);
    }
}

void drawStroke(QPainter& painter, const Viewport& view, const Marking& stroke, const QColor& colour) {
    painter.setPen(QPen(colour, std::max(2 * stroke.radius, 1.0) * view.pixelsPerVoxel(), Qt::SolidLine,
                        Qt::RoundCap, Qt::RoundJoin));
    const QPolygonF path = pathOnScreen(view, stroke);
    path.size() == 1 ? painter.drawPoint(path.front()) : painter.drawPolyline(path);
}

/// On a sheet of their own, so that erasing clears only them.
void drawTaughtStrokes(QPainter& painter, const Viewport& view, const Tools& tools,
                       const MarkedSlice& slice) {
    std::vector<Marking> strokes = tools.teaching().strokes();
    strokes.resize(strokes.size() + (tools.sketch().points.empty() ? 0 : 1), tools.sketch());
    const double ratio = painter.device()->devicePixelRatioF();
    QImage sheet(view.size() * ratio, QImage::Format_ARGB32_Premultiplied);
    sheet.setDevicePixelRatio(ratio);
    sheet.fill(Qt::transparent);
    QPainter brush(&sheet);
    brush.setRenderHint(QPainter::Antialiasing);
    for (const Marking& stroke : strokes) {
        if (stroke.plane.value_or(slice.normal) == slice.normal &&
            stroke.points.front()[slice.normal] == slice.index) {
            const int label = classOfWord(stroke.word);
            brush.setCompositionMode(label == 0 ? QPainter::CompositionMode_Clear
                                                : QPainter::CompositionMode_SourceOver);
            drawStroke(brush, view, stroke, QColor(ColourMap::colourOfHue(ColourMap::hueOfObject(label))));
        }
    }
    brush.end();
    painter.drawImage(0, 0, sheet);
}

void drawClicks(QPainter& painter, const Viewport& view, const Tools& tools,
                std::optional<MarkedSlice> slice) {
    const QColor colour(0x7af0c8);
    const QPolygonF ends = pathOnScreen(view, tools.sketch());
    QPainterPath line;
    line.addPolygon(ends);
    drawRimmed(painter, line, colour);
    for (const Index3& point : tools.sketch().points) {
        // Hollow if it lies in another slice.
        const bool isHere = !slice || point[slice->normal] == slice->index;
        drawHandle(painter, view.positionOf(toVector(point)), colour, 5);
        drawHandle(painter, view.positionOf(toVector(point)), isHere ? colour : Qt::black, isHere ? 0 : 2.5);
    }
    if (const std::string length = tools.rulerLength(); !length.empty() && !(slice && slice->normal != kZ)) {
        drawTag(painter, QString::fromStdString(length), ends.boundingRect().center() + QPointF(8, 8),
                Qt::AlignLeft, colour);
    }
}

}  // namespace

void drawToolMarks(QPainter& painter, const Viewport& view, const Tools& tools,
                   std::optional<MarkedSlice> slice, bool withHandles) {
    const std::vector<Marking> regions =
        slice && slice->normal == kZ ? tools.regions() : std::vector<Marking>();
    for (std::size_t number = 0; slice && number < regions.size(); ++number) {
        if (!regions[number].plane || regions[number].points.front()[kZ] == slice->index) {
            drawRegion(painter, view, regions[number], QColor(colourOfRegion(number)),
                       withHandles && tools.drawsRegions());
        }
    }
    const Marking& sketch = tools.sketch();
    if (slice && tools.tool() == Tool::Teach) {
        drawTaughtStrokes(painter, view, tools, *slice);
    }
    if (sketch.points.empty() || tools.drawsRegions() || tools.tool() == Tool::Teach) {
        return;
    }
    if (!tools.hasBrush()) {
        drawClicks(painter, view, tools, slice);
    } else if (slice && sketch.points.front()[slice->normal] == slice->index) {
        drawStroke(painter, view, sketch,
                   sketch.word == "erase" ? QColor(0, 0, 0, 170) : QColor(255, 255, 255, 130));
    }
}

void drawBrush(QPainter& painter, const Viewport& view, const Tools& tools, const QPointF& position) {
    const double radius = tools.brushWidth() * view.pixelsPerVoxel() / 2;
    QPainterPath circle;
    circle.addEllipse(position, radius, radius);
    drawRimmed(painter, circle, Qt::white);
}

}  // namespace voxkiln
