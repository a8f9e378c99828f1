#include "gui/view/viewport.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

namespace voxkiln {

Viewport::Viewport(const ViewModels& models) : models_(models) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(80, 80);
    connect(&models.document, &Document::sourceChanged, this, [this] {
        drag_.reset();
        resetView();
    });
    connect(&models.tools, &Tools::changed, this, qOverload<>(&QWidget::update));
    connect(&models.document, &Document::cropChanged, this, qOverload<>(&QWidget::update));
}

const VolumeInfo& Viewport::stack() const {
    return models_.document.source()->info();
}

void Viewport::resetView() {
    const Camera home = homeCamera();
    camera_ = {camera_.centre, home.right, home.down, home.forward, camera_.pixelsPerUnit};
    fitStack();
}

void Viewport::fitStack() {
    fitted_ = true;
    refit();
}

void Viewport::refit() {
    if (!models_.document.source()) {
        return;
    }
    if (fitted_ && leads()) {
        fill(Box3::of(stack().shape.space), 0.96);
    } else {
        cameraChanged();
    }
}

void Viewport::zoomToCrop() {
    fitted_ = false;
    // Leaves room around the crop, to see its surroundings and to pan by.
    fill(models_.document.crop(), 0.8);
}

void Viewport::fill(const Box3& box, double partOfView) {
    camera_.centre = stack().placement.apply(pointIn(box, {0.5, 0.5, 0.5}));
    camera_.pixelsPerUnit = 1;
    QPointF extent;
    for (const Axis axis : kAxes) {
        const QPointF side = screenStep(axis) * static_cast<double>(box[axis].size());
        extent += QPointF(std::abs(side.x()), std::abs(side.y()));
    }
    const QSizeF room = sceneSize();
    camera_.pixelsPerUnit = partOfView * std::min(room.width() / extent.x(), room.height() / extent.y());
    announceCamera();
}

void Viewport::announceCamera() {
    cameraChanged();
    emit cameraMoved();
}

void Viewport::moveCamera(const Camera& camera) {
    camera_ = camera;
    fitted_ = false;
    announceCamera();
}

void Viewport::centreOn(const Vector3& index, Axis axis) {
    camera_.centre[axis] = stack().placement.apply(index)[axis];
    announceCamera();
}

void Viewport::follow(const Viewport& leader) {
    camera_ = homeCamera();
    camera_.centre = leader.camera_.centre;
    camera_.pixelsPerUnit = leader.camera_.pixelsPerUnit;
    fitted_ = leader.fitted_;
    cameraChanged();
}

void Viewport::zoomToActualSize() {
    zoomBy(1 / (devicePixelRatioF() * camera_.pixelsPerUnit * std::ranges::min(stack().placement.steps())),
           middle());
}

void Viewport::zoomBy(double factor, const QPointF& fixedPosition) {
    constexpr double kLargestVoxel = 200;
    constexpr double kSmallestStack = 20;
    const Vector3 steps = stack().placement.steps();
    double longestSide = 0;
    for (const Axis axis : kAxes) {
        longestSide = std::max(longestSide, steps[axis] * static_cast<double>(stack().shape.space[axis]));
    }
    Camera zoomed = camera_;
    zoomed.centre = camera_.unproject(fixedPosition - middle());
    zoomed.pixelsPerUnit = std::clamp(
        camera_.pixelsPerUnit * factor, std::min(kSmallestStack / longestSide, camera_.pixelsPerUnit),
        std::max(kLargestVoxel / std::ranges::min(steps), camera_.pixelsPerUnit));
    zoomed.centre = zoomed.unproject(middle() - fixedPosition);
    moveCamera(zoomed);
}

void Viewport::pan(const QPointF& pixels) {
    Camera moved = camera_;
    moved.centre = camera_.unproject(-pixels);
    moveCamera(moved);
}

QPointF Viewport::middle() const {
    return {sceneSize().width() / 2, sceneSize().height() / 2};
}

QPointF Viewport::positionInScene(const QSinglePointEvent& event) {
    if (event.type() != QEvent::MouseMove || event.buttons() == Qt::NoButton) {
        const double copyWidth = sceneSize().width();
        copyOffset_ = copyWidth * std::clamp(std::floor(event.position().x() / copyWidth), 0.0,
                                             std::round(width() / copyWidth) - 1);
    }
    return event.position() - QPointF(copyOffset_, 0);
}

void Viewport::drawFocus(QPainter& painter) const {
    if (hasFocus()) {
        painter.setPen(QPen(palette().highlight(), 2));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(rect());
    }
}

QPointF Viewport::positionOf(const Vector3& index) const {
    return middle() + camera_.project(stack().placement.apply(index));
}

Vector3 Viewport::indexAt(const QPointF& position) const {
    return stack().placement.inverse().apply(camera_.unproject(position - middle()));
}

Vector3 Viewport::pointIn(const Box3& box, const Vector3& parts) {
    Vector3 index{};
    for (const Axis axis : kAxes) {
        index[axis] = std::lerp(box[axis].begin, box[axis].end, parts[axis]) - 0.5;
    }
    return index;
}

QPointF Viewport::screenStep(Axis axis) const {
    Vector3 neighbour{};
    neighbour[axis] = 1;
    return camera_.project(stack().placement.apply(neighbour)) - camera_.project(stack().placement.apply({}));
}

QString Viewport::statusOf(const PictureReader& reader) {
    if (const std::optional<int> percent = reader.percentRead()) {
        return QString("Reading… %1%").arg(*percent);
    }
    return reader.problem().empty() ? "" : "Cannot show this: " + QString::fromStdString(reader.problem());
}

void Viewport::dragCrop(const Drag& drag, const QPointF& position) {
    const Vector3 from = indexAt(drag.start);
    const Vector3 to = indexAt(position);
    const Grip& grip = *drag.grip;
    Vector3 shift{};
    for (const Axis axis : kAxes) {
        if (grip[axis] == Hold::Both) {
            shift[axis] = to[axis] - from[axis];
        } else if (grip[axis] != Hold::None) {
            // A single face slides along its axis, and stays as close to the pointer as it can.
            const QPointF step = screenStep(axis);
            shift[axis] = QPointF::dotProduct(position - drag.start, step) / QPointF::dotProduct(step, step);
        }
    }
    models_.document.setCrop(draggedCrop(drag.crop, grip, shift, stack().shape.space));
}

Qt::CursorShape Viewport::cursorFor(const std::optional<Grip>& grip) const {
    if (!grip) {
        return Qt::ArrowCursor;
    }
    QPointF outwards;
    for (const Axis axis : kAxes) {
        if ((*grip)[axis] == Hold::Both) {
            return Qt::SizeAllCursor;
        }
        if ((*grip)[axis] != Hold::None) {
            const QPointF step = screenStep(axis);
            outwards += step / step.manhattanLength() * ((*grip)[axis] == Hold::High ? 1 : -1);
        }
    }
    if (std::abs(outwards.x()) > 2 * std::abs(outwards.y())) {
        return Qt::SizeHorCursor;
    }
    if (std::abs(outwards.y()) > 2 * std::abs(outwards.x())) {
        return Qt::SizeVerCursor;
    }
    return outwards.x() * outwards.y() > 0 ? Qt::SizeFDiagCursor : Qt::SizeBDiagCursor;
}

void Viewport::mousePressEvent(QMouseEvent* event) {
    emit activated();
    lastPosition_ = positionInScene(*event);
    const bool pans = isSpaceHeld_ || event->button() != Qt::LeftButton;
    drag_ = {.start = lastPosition_, .grip = pans ? std::nullopt : gripAt(lastPosition_), .pans = pans};
}

void Viewport::mouseMoveEvent(QMouseEvent* event) {
    constexpr double kTremor = 3;
    const QPointF position = positionInScene(*event);
    if (!drag_ || event->buttons() == Qt::NoButton) {
        setCursor(isSpaceHeld_ ? Qt::OpenHandCursor : cursorFor(gripAt(position)));
        return;
    }
    if (!drag_->hasMoved) {
        if ((position - drag_->start).manhattanLength() <= kTremor) {
            return;
        }
        if (drag_->grip) {
            cropDragBegins();
        }
        drag_->hasMoved = true;
        drag_->crop = models_.document.crop();
    }
    const QPointF moved = position - std::exchange(lastPosition_, position);
    if (drag_->grip) {
        dragCrop(*drag_, position);
    } else if (drag_->pans) {
        pan(moved);
    } else {
        dragScene(moved);
    }
}

void Viewport::mouseReleaseEvent(QMouseEvent* /*event*/) {
    const std::optional<Drag> drag = std::exchange(drag_, {});
    if (drag && drag->hasMoved && drag->grip) {
        keepCrosshairInCrop();
    } else if (drag && !drag->hasMoved && !drag->pans) {
        clickAt(drag->start);
    }
}

/// The slices follow a crop that has been dragged away from them, so that the preview stays in sight.
void Viewport::keepCrosshairInCrop() {
    Index3 position = models_.display.position();
    for (const Axis axis : kAxes) {
        const Range& range = models_.document.crop()[axis];
        position[axis] = std::clamp(position[axis], range.begin, range.end - 1);
    }
    models_.display.setPosition(position);
}

void Viewport::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape) {
        models_.tools.cancel();
        return;
    }
    if (event->key() != Qt::Key_Space) {
        QWidget::keyPressEvent(event);
        return;
    }
    isSpaceHeld_ = true;
    setCursor(Qt::OpenHandCursor);
}

void Viewport::keyReleaseEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Space && !event->isAutoRepeat()) {
        isSpaceHeld_ = false;
        unsetCursor();
    }
    QWidget::keyReleaseEvent(event);
}

void Viewport::focusInEvent(QFocusEvent* /*event*/) {
    update();
    emit activated();
}

void Viewport::focusOutEvent(QFocusEvent* /*event*/) {
    isSpaceHeld_ = false;
    update();
}

void Viewport::resizeEvent(QResizeEvent* /*event*/) {
    refit();
}

}  // namespace voxkiln
