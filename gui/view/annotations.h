#pragma once

#include <QPainter>
#include <QStringList>

// Text and marks that stay legible on top of any picture.

namespace voxkiln {

/// Draws `text` on a dark plate, with the `corner` of the plate at `anchor`. Returns the plate.
QRectF drawTag(QPainter& painter, const QString& text, const QPointF& anchor, Qt::Alignment corner,
               const QColor& colour = Qt::white);
/// Lists `notices` at the top left, leaving out empty ones.
void drawNotices(QPainter& painter, const QStringList& notices);
/// A bar of a round length at the bottom right. The unit is the micrometre if `calibrated`, else the voxel.
void drawScaleBar(QPainter& painter, const QSizeF& view, double pixelsPerUnit, bool calibrated);
void drawHandle(QPainter& painter, const QPointF& position, const QColor& colour, double radius = 4);

}  // namespace voxkiln
