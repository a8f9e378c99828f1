#include "gui/panels/opacity_editor.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>

#include "gui/model/layers/display.h"
#include "gui/panels/histogram_view.h"
#include "gui/view/annotations.h"

namespace voxkiln {

OpacityEditor::OpacityEditor(Display& display) : display_(display) {
    setAccessibleName("Opacity curve");
    setToolTip(
        "Opacity of the selected channel, from the low end of its contrast to the high end.\n"
        "Drag a point, click to add one, right-click to remove one, double-click to reset.\n"
        "Keys: Page Up and Page Down pick a point, the arrows move it, Insert and Delete add and remove.");
    setFocusPolicy(Qt::StrongFocus);
    setContextMenuPolicy(Qt::PreventContextMenu);
    setFixedHeight(fontMetrics().height() * 4 + 4);
    connect(&display, &Display::lookChanged, this, [this] {
        selected_ = std::min(selected_, curve().size() - 1);
        update();
    });
}

OpacityCurve OpacityEditor::curve() const {
    return display_.look(display_.frame().c).opacity;
}

QRectF OpacityEditor::plot() const {
    return QRectF(rect()).adjusted(7, 7, -7, -13);
}

QPointF OpacityEditor::positionOf(const OpacityPoint& point) const {
    return {plot().left() + point.brightness * plot().width(),
            plot().bottom() - point.opacity * plot().height()};
}

OpacityPoint OpacityEditor::pointAt(const QPointF& position) const {
    return {std::clamp((position.x() - plot().left()) / plot().width(), 0.0, 1.0),
            std::clamp((plot().bottom() - position.y()) / plot().height(), 0.0, 1.0)};
}

std::optional<std::size_t> OpacityEditor::handleAt(const QPointF& position) const {
    constexpr double kHandleReach = 9;
    const OpacityCurve points = curve();
    const auto distance = [&](const OpacityPoint& point) {
        return QLineF(positionOf(point), position).length();
    };
    const auto nearest = std::ranges::min_element(points, {}, distance);
    return distance(*nearest) <= kHandleReach ? std::optional<std::size_t>(nearest - points.begin())
                                              : std::nullopt;
}

void OpacityEditor::moveSelected(const OpacityPoint& target) {
    OpacityCurve points = curve();
    const double lowest = selected_ > 0 ? points[selected_ - 1].brightness : 0;
    const double highest = selected_ + 1 < points.size() ? points[selected_ + 1].brightness : 1;
    points[selected_] = {std::clamp(target.brightness, lowest, highest),
                         std::clamp(target.opacity, 0.0, 1.0)};
    display_.setOpacity(points);
}

void OpacityEditor::addPoint(const OpacityPoint& point) {
    constexpr std::size_t kMostPoints = 32;
    if (OpacityCurve points = curve(); points.size() < kMostPoints) {
        const auto next = std::ranges::upper_bound(points, point.brightness, {}, &OpacityPoint::brightness);
        selected_ = next - points.begin();
        points.insert(next, point);
        display_.setOpacity(points);
    }
}

void OpacityEditor::removeSelected() {
    if (OpacityCurve points = curve(); points.size() > 2) {
        points.erase(points.begin() + static_cast<std::ptrdiff_t>(selected_));
        display_.setOpacity(points);
    }
}

void OpacityEditor::mousePressEvent(QMouseEvent* event) {
    const std::optional<std::size_t> handle = handleAt(event->position());
    selected_ = handle.value_or(selected_);
    if (handle && event->button() == Qt::RightButton) {
        removeSelected();
    } else if (!handle && event->button() == Qt::LeftButton) {
        addPoint(pointAt(event->position()));
    }
    update();
}

void OpacityEditor::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons() == Qt::LeftButton) {
        moveSelected(pointAt(event->position()));
    }
}

void OpacityEditor::mouseDoubleClickEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        display_.setOpacity(defaultOpacity());
    }
}

void OpacityEditor::keyPressEvent(QKeyEvent* event) {
    constexpr double kNudge = 0.02;
    const OpacityCurve points = curve();
    const auto [brightness, opacity] = points[selected_];
    const OpacityPoint& neighbour = points[selected_ + 1 < points.size() ? selected_ + 1 : selected_ - 1];
    switch (event->key()) {
        case Qt::Key_PageUp: selected_ = (selected_ + points.size() - 1) % points.size(); break;
        case Qt::Key_PageDown: selected_ = (selected_ + 1) % points.size(); break;
        case Qt::Key_Left: moveSelected({brightness - kNudge, opacity}); break;
        case Qt::Key_Right: moveSelected({brightness + kNudge, opacity}); break;
        case Qt::Key_Up: moveSelected({brightness, opacity + kNudge}); break;
        case Qt::Key_Down: moveSelected({brightness, opacity - kNudge}); break;
        case Qt::Key_Insert:
            addPoint({(brightness + neighbour.brightness) / 2, (opacity + neighbour.opacity) / 2});
            break;
        case Qt::Key_Delete: removeSelected(); break;
        default: QWidget::keyPressEvent(event);
    }
    update();
}

void OpacityEditor::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    drawPlotGround(painter, *this);
    const ChannelLook look = display_.look(display_.frame().c);
    drawColourStrip(painter, {plot().left(), plot().bottom() + 5, plot().width(), 5}, look, look.contrast);
    painter.setPen(palette().placeholderText().color());
    painter.drawText(plot().adjusted(2, -3, 0, 0), Qt::AlignTop | Qt::AlignLeft, "Opacity");

    QPolygonF line{positionOf({0, look.opacity.front().opacity})};
    for (const OpacityPoint& point : look.opacity) {
        line << positionOf(point);
    }
    line << positionOf({1, look.opacity.back().opacity});
    painter.setPen(QPen(palette().text(), 1.5));
    painter.drawPolyline(line);
    for (std::size_t index = 0; index < look.opacity.size(); ++index) {
        const bool isSelected = hasFocus() && index == selected_;
        drawHandle(painter, positionOf(look.opacity[index]),
                   isSelected ? palette().highlight().color() : QColor(Qt::white), isSelected ? 5 : 4);
    }
}

}  // namespace voxkiln
