#include "gui/view/camera.h"

#include <cmath>

namespace voxkiln {
namespace {

void turn(Vector3& across, Vector3& forward, double radians) {
    for (const Axis axis : kAxes) {
        const double before = across[axis];
        across[axis] = before * std::cos(radians) - forward[axis] * std::sin(radians);
        forward[axis] = before * std::sin(radians) + forward[axis] * std::cos(radians);
    }
}

}  // namespace

QPointF Camera::project(const Vector3& point) const {
    QPointF position;
    for (const Axis axis : kAxes) {
        position += QPointF(right[axis], down[axis]) * (point[axis] - centre[axis]);
    }
    return position * pixelsPerUnit;
}

Vector3 Camera::unproject(const QPointF& position) const {
    Vector3 point = centre;
    for (const Axis axis : kAxes) {
        point[axis] += (right[axis] * position.x() + down[axis] * position.y()) / pixelsPerUnit;
    }
    return point;
}

void Camera::orbit(const QPointF& radians) {
    turn(right, forward, radians.x());
    turn(down, forward, radians.y());
}

}  // namespace voxkiln
