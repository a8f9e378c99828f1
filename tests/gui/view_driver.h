#pragma once

#include <QWindow>
#include <cmath>

#include "tests/gui/driver.h"

// What the tests of the slices and of the 3D view share.

namespace voxkiln {

using Coordinate = std::int64_t;

inline void clickAt(Driver& app, const QWidget& widget, const QPointF& position,
                    Qt::MouseButton button = Qt::LeftButton) {
    QTest::mouseClick(app.window.windowHandle(), button, {}, widget.mapTo(&app.window, position).toPoint());
}

inline void setContrast(Driver& app, int low, int high) {
    type(find(app.window, "Min"), QString::number(low));
    type(find(app.window, "Max"), QString::number(high));
}

inline bool isNear(QRgb pixel, double red, double green, double blue, double levels = 1) {
    const bool agrees = std::abs(qRed(pixel) - red) <= levels && std::abs(qGreen(pixel) - green) <= levels &&
                        std::abs(qBlue(pixel) - blue) <= levels;
    if (!agrees) {
        qInfo("The pixel is %d, %d, %d.", qRed(pixel), qGreen(pixel), qBlue(pixel));
    }
    return agrees;
}

struct PartOfImage {
    QRect bounds;
    int pixels = 0;
};

inline PartOfImage partWhere(const QImage& image, const std::function<bool(QRgb)>& belongs) {
    PartOfImage part;
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x) {
            if (belongs(image.pixel(x, y))) {
                part.bounds |= QRect(x, y, 1, 1);
                ++part.pixels;
            }
        }
    }
    return part;
}

inline PartOfImage brightPartOf(const QImage& image) {
    return partWhere(image, [](QRgb pixel) { return qGray(pixel) > 127; });
}

}  // namespace voxkiln
