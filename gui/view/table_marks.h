#pragma once

#include <optional>

#include "core/volume/box.h"

class QPainter;

namespace voxkiln {

class Viewport;
class Workspace;

/// One plane of the source.
struct MarkedSlice {
    Axis normal = kZ;
    std::int64_t index = 0;
};

/// Rings around the spots of the previewed table, and a frame around its selected row. With `slice`, only
/// what lies in that; without, each object gets a dot of its colour too.
void drawTableMarks(QPainter& painter, const Viewport& view, const Workspace& workspace,
                    std::optional<MarkedSlice> slice);

}  // namespace voxkiln
