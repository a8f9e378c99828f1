// That each kind of chart is drawn where its numbers say. VTK draws something even if it cannot read them.

#include "gui/view/chart_picture.h"
#include "tests/gui/driver.h"

namespace voxkiln {
namespace {

/// One red series, on white.
ChartPicture chartOfKind(ChartSeries::Kind kind, double width) {
    const ChartSeries series{.kind = kind,
                             .x = {100, 300, 500, 700},
                             .y = {11, 48, 21, 34},
                             .width = width,
                             .colour = qRgb(255, 0, 0)};
    return {{"volume", "count", {series}}, {600, 400}, 1, QFont(), QPalette(Qt::white, Qt::white)};
}

bool isRedAt(const ChartPicture& picture, double x, double y) {
    const QRgb pixel = picture.image.pixel(picture.toImage.map(QPointF(x, y)).toPoint());
    return qRed(pixel) - qGreen(pixel) > 200;
}

}  // namespace

class ChartsTest : public QObject {
    Q_OBJECT

private slots:
    void barsAreAsHighAsTheirCounts() {
        const ChartPicture picture = chartOfKind(ChartSeries::Kind::Bars, 200);
        for (const auto& [x, count] : {std::pair(100, 11), {300, 48}, {500, 21}, {700, 34}}) {
            QVERIFY(isRedAt(picture, x, 1) && isRedAt(picture, x, count - 1));
            QVERIFY(!isRedAt(picture, x, count + 1));
        }
    }

    void aLineJoinsItsPoints() {
        const ChartPicture picture = chartOfKind(ChartSeries::Kind::Line, 5);
        QVERIFY(isRedAt(picture, 200, 29.5) && isRedAt(picture, 600, 27.5));
        QVERIFY(!isRedAt(picture, 200, 20) && !isRedAt(picture, 600, 35));
    }

    void pointsStandAlone() {
        const ChartPicture picture = chartOfKind(ChartSeries::Kind::Points, 9);
        QVERIFY(isRedAt(picture, 300, 48) && isRedAt(picture, 500, 21));
        QVERIFY(!isRedAt(picture, 400, 34.5));
    }
};

const bool kChartsTestAdded = addSuite<ChartsTest>("charts");

}  // namespace voxkiln

#include "charts_test.moc"
