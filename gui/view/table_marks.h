#pragma once

#include <optional>

#include "core/volume/box.h"

class QPainter;
class QPointF;

namespace voxkiln {

class Display;
class TableLink;
class Viewport;
struct TableMark;

/// One plane of the source.
struct MarkedSlice {
    Axis normal = kZ;
    std::int64_t index = 0;
};

/// Rings around the spots of the previewed table, and a frame around its selected row. With `slice`, only
/// what lies in that.
void drawTableMarks(QPainter& painter, const Viewport& view, const Display& display,
                    const TableLink& tableLink, std::optional<MarkedSlice> slice);
/// The spot whose ring holds `position`, at any depth. Null if there is none.
const TableMark* markAt(const Viewport& view, const Display& display, const TableLink& tableLink,
                        const QPointF& position);

}  // namespace voxkiln
