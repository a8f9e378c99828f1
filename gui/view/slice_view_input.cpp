#include <QMouseEvent>
#include <algorithm>
#include <cmath>

#include "gui/model/support/numbers.h"
#include "gui/view/slice_view.h"

namespace voxkiln {
namespace {

Hold edgeNear(double position, double low, double high, double reach) {
    // A box that is small on the screen keeps its inside for moving.
    const double inside = std::min(reach, (high - low) / 4);
    if (position < low + inside) {
        return Hold::Low;
    }
    return position > high - inside ? Hold::High : Hold::None;
}

/// Whether `position` is within `reach` of the line, and further than that from its ends.
bool isAlong(const QLineF& line, const QPointF& position, double reach) {
    const double length = line.length();
    if (length == 0) {
        return false;
    }
    const QPointF offset = position - line.p1();
    const double along = (offset.x() * line.dx() + offset.y() * line.dy()) / length;
    const double across = (offset.x() * line.dy() - offset.y() * line.dx()) / length;
    return std::abs(across) <= reach && along > reach && along < length - reach;
}

Range centredOn(std::int64_t index, const Range& range) {
    return {index - range.size() / 2, index - range.size() / 2 + range.size()};
}

}  // namespace

std::optional<Grip> SliceView::gripAt(const QPointF& position) const {
    const QRectF crop = rectangleOf(models().document.crop());
    if (!crop.adjusted(-kReach, -kReach, kReach, kReach).contains(position)) {
        return {};
    }
    Grip grip{};
    grip[columnAxis()] = edgeNear(position.x(), crop.left(), crop.right(), kReach);
    grip[rowAxis()] = edgeNear(position.y(), crop.top(), crop.bottom(), kReach);
    if (grip == Grip{}) {
        grip[columnAxis()] = grip[rowAxis()] = Hold::Both;
    }
    return grip;
}

void SliceView::cropDragBegins() {
    if (!isSliceInCrop()) {
        Box3 crop = models().document.crop();
        crop[normal_] = centredOn(shownSlice(), crop[normal_]);
        models().document.setCrop(crop);
    }
}

Vector3 SliceView::voxelAt(const QPointF& position) const {
    Vector3 index = indexAt(position);
    index[normal_] = static_cast<double>(display().position()[normal_]);
    for (const Axis axis : kAxes) {
        index[axis] = std::clamp(std::floor(index[axis] + 0.5), 0.0,
                                 static_cast<double>(stack().shape.space[axis] - 1));
    }
    return index;
}

void SliceView::clickAt(const QPointF& position) {
    display().setPosition(nearestVoxel(voxelAt(position)));
    models().tableLink.dropGroup();
}

SliceView::Held SliceView::heldAt(const QPointF& position) const {
    if (const std::optional<QLineF> line = profileLine()) {
        if (QLineF(line->p2(), position).length() <= kReach) {
            return Held::ProfileEnd;
        }
        if (QLineF(line->p1(), position).length() <= kReach) {
            return Held::ProfileStart;
        }
        if (isAlong(*line, position, kReach / 2)) {
            return Held::ProfileLine;
        }
    }
    // The corners stay with the crop, so that it can be resized when the split lies on its edge.
    const std::optional<QLineF> split = splitLine();
    return split && isAlong(*split, position, kReach) ? Held::Split : Held::Nothing;
}

void SliceView::dragHeld(const QPointF& position) {
    const Vector3 voxel = voxelAt(position);
    const QRectF crop = rectangleOf(models().document.crop());
    ProfileLine line = display().options().profile.value_or(ProfileLine{});
    switch (held_) {
        case Held::Nothing: return;
        case Held::Tool: models().tools.drag(nearestVoxel(voxel)); return;
        case Held::Crosshair: clickAt(position); return;
        case Held::Split: {
            const double part = display().options().comparison == Comparison::LeftAndRight
                                    ? (position.x() - crop.left()) / crop.width()
                                    : (position.y() - crop.top()) / crop.height();
            display().setOption(&ViewOptions::split, std::clamp(part, 0.0, 1.0));
            return;
        }
        case Held::ProfileStart: line.from = voxel; break;
        case Held::ProfileEnd: line.to = voxel; break;
        case Held::ProfileLine:
            for (const Axis axis : {rowAxis(), columnAxis()}) {
                const auto [low, high] = std::minmax({line.from[axis], line.to[axis]});
                const double shift = std::clamp(voxel[axis] - heldVoxel_[axis], -low,
                                                static_cast<double>(stack().shape.space[axis] - 1) - high);
                line.from[axis] += shift;
                line.to[axis] += shift;
                heldVoxel_[axis] += shift;
            }
            break;
    }
    display().setOption(&ViewOptions::profile, line);
}

void SliceView::mousePressEvent(QMouseEvent* event) {
    const QPointF position = positionInScene(*event);
    heldVoxel_ = voxelAt(position);
    if (event->button() != Qt::LeftButton || isPanning()) {
        held_ = Held::Nothing;
    } else if (event->modifiers().testFlag(Qt::ShiftModifier)) {
        held_ = Held::Crosshair;
        dragHeld(position);
    } else if (event->modifiers().testFlag(Qt::ControlModifier) && leads()) {
        held_ = Held::ProfileEnd;
        display().setOption(&ViewOptions::isDrawingProfile, !display().options().profile);
        display().setOption(&ViewOptions::profile, ProfileLine{heldVoxel_, heldVoxel_});
    } else if (usesTool()) {
        held_ = Held::Tool;
        models().tools.press({nearestVoxel(heldVoxel_), normal_, kReach / pixelsPerVoxel()});
    } else {
        held_ = heldAt(position);
    }
    if (held_ == Held::Nothing) {
        Viewport::mousePressEvent(event);
    }
}

void SliceView::mouseMoveEvent(QMouseEvent* event) {
    const QPointF position = positionInScene(*event);
    pointer_ = position;
    const Held below = event->buttons() == Qt::NoButton && !isPanning() ? heldAt(position) : Held::Nothing;
    const bool aimsTool = usesTool() && event->buttons() == Qt::NoButton && !isPanning();
    if (held_ != Held::Nothing) {
        dragHeld(position);
    } else if (below == Held::Split && !aimsTool) {
        setCursor(splitLine()->dx() == 0 ? Qt::SplitHCursor : Qt::SplitVCursor);
    } else if (below != Held::Nothing || aimsTool) {
        setCursor(Qt::CrossCursor);
    } else {
        Viewport::mouseMoveEvent(event);
    }
    if (models().tools.hasBrush()) {
        update();
    }
    emit readOutChanged(readOut());
}

void SliceView::mouseReleaseEvent(QMouseEvent* event) {
    if (std::exchange(held_, Held::Nothing) == Held::Tool) {
        models().tools.release();
    }
    display().setOption(&ViewOptions::isDrawingProfile, false);
    Viewport::mouseReleaseEvent(event);
}

void SliceView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (usesTool()) {
        models().tools.finish();
    } else if (event->button() == Qt::LeftButton && event->modifiers() == Qt::NoModifier) {
        const Index3 voxel = nearestVoxel(voxelAt(positionInScene(*event)));
        Box3 crop = models().document.crop();
        for (const Axis axis : kAxes) {
            crop[axis] = centredOn(voxel[axis], crop[axis]);
        }
        models().document.setCrop(crop);
    }
}

void SliceView::leaveEvent(QEvent* /*event*/) {
    pointer_.reset();
    update();
    emit readOutChanged({});
}

void SliceView::step(Axis axis, std::int64_t voxels) {
    Index3 position = display().position();
    position[axis] += voxels;
    display().setPosition(position);
}

void SliceView::wheelEvent(QWheelEvent* event) {
    constexpr int kNotch = QWheelEvent::DefaultDeltasPerStep;
    const int turned = event->angleDelta().y();
    if (event->modifiers().testFlag(Qt::ControlModifier) != display().wheelZooms() ||
        stack().shape.space[normal_] == 1) {
        zoomBy(std::pow(kZoomStep, turned / static_cast<double>(kNotch)), positionInScene(*event));
        return;
    }
    // A touchpad sends a notch in many small parts.
    wheelRemainder_ += turned;
    step(normal_, -wheelRemainder_ / kNotch);
    wheelRemainder_ %= kNotch;
}

void SliceView::keyPressEvent(QKeyEvent* event) {
    const Frame frame = display().frame();
    const Axis sideways = event->modifiers().testFlag(Qt::ShiftModifier) ? columnAxis() : normal_;
    const Axis upright = event->modifiers().testFlag(Qt::ShiftModifier) ? rowAxis() : normal_;
    switch (event->key()) {
        case Qt::Key_Left: step(sideways, -1); break;
        case Qt::Key_Right: step(sideways, 1); break;
        case Qt::Key_Up: step(upright, -1); break;
        case Qt::Key_Down: step(upright, 1); break;
        case Qt::Key_Comma: step(normal_, -1); break;
        case Qt::Key_Period: step(normal_, 1); break;
        case Qt::Key_PageUp: display().setFrame({frame.t - 1, frame.c}); break;
        case Qt::Key_PageDown: display().setFrame({frame.t + 1, frame.c}); break;
        default: Viewport::keyPressEvent(event);
    }
}

QString SliceView::readOut() const {
    if (!pointer_ || !pair_.picture()) {
        return {};
    }
    Vector3 index = indexAt(*pointer_);
    index[normal_] = static_cast<double>(shownSlice());
    const Index3 voxel = nearestVoxel(index);
    if (!Box3::of(stack().shape.space).contains(Box3::at(voxel, {1, 1, 1}))) {
        return {};
    }
    QStringList parts;
    for (const Axis axis : {kX, kY, kZ}) {
        QString part = QString::fromStdString(axisName(axis)) + " ";
        if (const std::optional<double>& spacing = stack().spacing[axis]) {
            part += QString::number(*spacing * static_cast<double>(voxel[axis]), 'g', 5) + " µm ";
        }
        parts << part + QString("[%1]").arg(voxel[axis]);
    }
    for (const auto& [channel, voxels] : pair_.picture()->channels) {
        QStringList values;
        if (const std::optional<double> value = pair_.before(channel, index)) {
            values << "value " + QString::fromStdString(formatVoxel(*value, voxels.volume.info().dtype));
        }
        if (const std::optional<double> value = pair_.after(channel, index);
            value && !models().previewer.busy()) {
            values << "after " +
                          QString::fromStdString(formatVoxel(*value, pair_.preview()->volume.info().dtype));
        }
        if (!values.isEmpty()) {
            parts << (stack().shape.c > 1 ? QString("channel %1 ").arg(channel) : "") + values.join(", ");
        }
    }
    for (const auto& [channel, voxels] : pair_.picture()->layers) {
        if (const std::optional<double> value = pair_.before(channel, index);
            value && showsLayer(display(), *pair_.picture(), channel)) {
            parts << QString::fromStdString(display().nameOf(channel) + " " +
                                            formatVoxel(*value, voxels.volume.info().dtype));
        }
    }
    return parts.join(",   ");
}

}  // namespace voxkiln
