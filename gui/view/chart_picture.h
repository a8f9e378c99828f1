#pragma once

#include <QImage>
#include <QTransform>

#include "gui/model/tables/chart.h"

class QFont;
class QPalette;

namespace voxkiln {

/// A chart as VTK draws it, on the palette's base colour.
struct ChartPicture {
    ChartPicture() = default;
    ChartPicture(const Chart& chart, const QSize& size, double pixelRatio, const QFont& font,
                 const QPalette& palette);

    QImage image;
    QRectF area;         ///< between the axes
    QTransform toImage;  ///< from the chart's values
};

}  // namespace voxkiln
