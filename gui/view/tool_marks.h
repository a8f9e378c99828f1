#pragma once

#include <optional>

#include "gui/view/table_marks.h"

namespace voxkiln {

class Tools;

/// The regions, the ruler and what a tool has begun. `slice` is unset in 3D.
void drawToolMarks(QPainter& painter, const Viewport& view, const Tools& tools,
                   std::optional<MarkedSlice> slice, bool withHandles);
/// The outline of the brush.
void drawBrush(QPainter& painter, const Viewport& view, const Tools& tools, const QPointF& position);

}  // namespace voxkiln
