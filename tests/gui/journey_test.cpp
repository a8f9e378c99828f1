// From a real stack to an export, through the real window.

#include <QLineEdit>
#include <QSlider>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "gui/dialogs/file_dialogs.h"
#include "gui/view/slice_view.h"
#include "gui/view/volume_view.h"
#include "tests/gui/driver.h"

namespace voxkiln {
namespace {

double correlation(const std::vector<double>& a, const std::vector<double>& b) {
    const auto covariance = [](const std::vector<double>& p, const std::vector<double>& q) {
        const auto count = static_cast<double>(p.size());
        return std::inner_product(p.begin(), p.end(), q.begin(), 0.0) / count -
               std::reduce(p.begin(), p.end()) * std::reduce(q.begin(), q.end()) / count / count;
    };
    return covariance(a, b) / std::sqrt(covariance(a, a) * covariance(b, b));
}

/// Compares the 3D view, in squares of a few pixels, with a maximum projection made here voxel by voxel.
double likenessOfVolumeView(const Driver& app, const Volume& stack) {
    constexpr int kSquare = 8;
    const QImage pixels = app.volumePixels();
    const VolumeView& view = app.volumeView();
    const int columns = pixels.width() / kSquare + 1;
    std::vector<double> drawn(static_cast<std::size_t>(columns) * (pixels.height() / kSquare + 1));
    std::vector<double> projected(drawn.size());
    const auto raise = [&](std::vector<double>& squares, const QPoint& position, double value) {
        double& square = squares.at(position.y() / kSquare * columns + position.x() / kSquare);
        square = std::max(square, value);
    };
    for (int y = 0; y < pixels.height(); ++y) {
        for (int x = 0; x < pixels.width(); ++x) {
            raise(drawn, {x, y}, qGray(pixels.pixel(x, y)));
        }
    }
    const Index3& size = stack.info().shape.space;
    for (std::int64_t at = 0; at < product(size); ++at) {
        const Index3 voxel{at / size[kX] / size[kY], at / size[kX] % size[kY], at % size[kX]};
        const QPointF position =
            view.positionOf(Viewport::pointIn(Box3::at(voxel, {1, 1, 1}), {0.5, 0.5, 0.5}));
        raise(projected, position.toPoint(), stack.at({}, voxel));
    }
    return correlation(drawn, projected);
}

}  // namespace

class JourneyTest : public QObject {
    Q_OBJECT

private slots:
    void tunesAndExportsARealStack() {
        const QString input = qEnvironmentVariable("VOXKILN_TEST_DATA") + "/nuclei.tif";
        if (!QFile::exists(input)) {
            QSKIP("VOXKILN_TEST_DATA does not name a folder with nuclei.tif");
        }
        Driver app;
        const Document& document = app.workspace.document;
        app.open(input);
        QVERIFY(textIn(app.window).contains("37 × 118 × 132 (z, y, x), uint8, voxel 4 × 0.8286 × 0.8286 µm"));
        const double likeness = likenessOfVolumeView(app, document.source()->readAll());
        QVERIFY2(likeness > 0.9, qPrintable(QString::number(likeness)));

        app.addStep("median");
        QWidget& sigma = find(app.addStep("gaussian"), "sigma");
        app.settle();
        const Volume proposed = app.preview().volume;
        const auto& slider = find<QSlider>(sigma);
        const double middle = slider.height() / 2.0;
        app.drag(slider, {slider.width() * 0.1, middle}, {slider.width() * 0.3, middle});
        app.settle();
        const QString micrometres = find<QLineEdit>(sigma).text();
        QVERIFY(micrometres.toDouble() > 1.5);
        QVERIFY(!sameBits(app.preview().volume, proposed));

        // Into the corner, so that the crop has both borders of the stack and edges of its own.
        const SliceView& view = app.sliceView();
        app.workspace.document.setCrop(Box3::at({0, 20, 22}, {37, 78, 88}));
        app.settle();
        const Box3 start = document.crop();
        const QPointF inside = view.positionOf(Viewport::pointIn(start, {0.5, 0.7, 0.8}));
        app.drag(view, inside, inside - (view.positionOf({0, 40, 40}) - view.positionOf({0, 0, 0})));
        app.settle();
        QVERIFY(document.crop() == Box3::at({start[kZ].begin, 0, 0}, start.size()));
        QVERIFY(document.crop() != start);

        const QString output = app.file("result.tif");
        app.exportTo(output);
        QVERIFY(app.preview().box.space == document.crop());
        QVERIFY(sameBits(openSource(toPath(output))->read(app.preview().box), app.preview().volume));
        // The proposed window is about as deep as it is wide: one plane of 4 µm, three pixels of 0.83 µm.
        QCOMPARE(differenceFromScipy(input, output, {"median=1,3,3", "gaussian=" + micrometres}), "");
        QVERIFY(!differenceFromScipy(input, output, {"gaussian=" + micrometres}).isEmpty());
    }
};

const bool kJourneyTestAdded = addSuite<JourneyTest>("journey");

}  // namespace voxkiln

#include "journey_test.moc"
