#pragma once

#include <QWidget>
#include <optional>

#include "core/ops/render/channel_look.h"

namespace voxkiln {

class Display;

/// The opacity curve of the selected channel, over its colours from the low end of the contrast to the high.
class OpacityEditor : public QWidget {
public:
    explicit OpacityEditor(Display& display);

    QPointF positionOf(const OpacityPoint& point) const;

private:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

    OpacityCurve curve() const;
    QRectF plot() const;
    OpacityPoint pointAt(const QPointF& position) const;
    std::optional<std::size_t> handleAt(const QPointF& position) const;
    void moveSelected(const OpacityPoint& target);
    void addPoint(const OpacityPoint& point);
    void removeSelected();

    Display& display_;
    std::size_t selected_ = 0;
};

}  // namespace voxkiln
