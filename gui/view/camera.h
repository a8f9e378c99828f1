#pragma once

#include <QPointF>

#include "core/volume/box.h"

namespace voxkiln {

/// A parallel projection of physical space, so that one scale bar holds at every depth. Screen positions
/// count from the middle of the view.
struct Camera {
    Vector3 centre{};
    Vector3 right{0, 0, 1};
    Vector3 down{0, 1, 0};
    Vector3 forward{1, 0, 0};
    double pixelsPerUnit = 1;

    QPointF project(const Vector3& point) const;
    /// The point behind `position` that lies at the depth of `centre`.
    Vector3 unproject(const QPointF& position) const;
    /// Turns the scene as if a ball were rolled by `radians` to the right and down.
    void orbit(const QPointF& radians);
};

}  // namespace voxkiln
