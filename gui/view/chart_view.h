#pragma once

#include <QWidget>

#include "gui/view/chart_picture.h"

namespace voxkiln {

/// Shows a chart, and says where in its values the user points, clicks and drags.
class ChartView : public QWidget {
    Q_OBJECT

public:
    explicit ChartView(const QString& name);

    const Chart& chart() const { return chart_; }
    void setChart(Chart chart);
    /// A vertical line at this value of x.
    void setCursorLine(std::optional<double> x);
    QPointF positionOf(const QPointF& value);
    /// Black on white, at a size for a slide or a page.
    QImage printable() const;

signals:
    /// Nothing once the pointer has left the axes.
    void pointedAt(std::optional<double> x);
    void clicked(const QPointF& position, const QPointF& value);
    void framed(const QRectF& values);

private:
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

    const ChartPicture& picture();
    QPointF valueAt(const QPointF& position);

    Chart chart_;
    ChartPicture picture_;  ///< drawn when it is needed
    std::optional<double> cursor_;
    std::optional<QLineF> drag_;
};

}  // namespace voxkiln
