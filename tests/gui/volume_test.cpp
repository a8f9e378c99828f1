// What the 3D view draws, and working it with the mouse and the keys.

#include <QClipboard>
#include <QGuiApplication>
#include <cmath>
#include <numbers>

#include "gui/panels/opacity_editor.h"
#include "gui/view/slice_view.h"
#include "gui/view/volume_canvas.h"
#include "gui/view/volume_view.h"
#include "tests/gui/dialog_driver.h"
#include "tests/gui/formula_source.h"
#include "tests/gui/view_driver.h"

namespace voxkiln {
namespace {

/// Interpolation and the table of colours each cost a level or so.
constexpr double kLevels = 3;

QRgb pixelAt(const Driver& app, const Vector3& index) {
    const QImage pixels = app.volumePixels();
    return pixels.pixel((app.volumeView().positionOf(index) * pixels.devicePixelRatio()).toPoint());
}

bool isRenderedAs(const Driver& app, const Vector3& index, double grey) {
    return isNear(pixelAt(app, index), grey, grey, grey, kLevels);
}

bool isInCube(const Index3& voxel, const Index3& centre) {
    return std::ranges::all_of(kAxes, [&](Axis axis) { return std::abs(voxel[axis] - centre[axis]) <= 3; });
}

/// A dim sheet in front, as the camera first stands, and a bright one behind it.
std::shared_ptr<FormulaSource> twoSheets() {
    return std::make_shared<FormulaSource>(Shape{.space = {24, 48, 48}}, Spacing{1, 1, 1},
                                           [](Frame, Coordinate z, Coordinate, Coordinate) {
                                               return z / 4 == 1 ? 100 : z / 4 == 4 ? 200 : 0;
                                           });
}

}  // namespace

class VolumeTest : public QObject {
    Q_OBJECT

private slots:
    void aProjectionIsAsBrightAsItsVoxels() {
        Driver app;
        app.show(std::make_shared<FormulaSource>(
            Shape{.space = {3, 48, 60}}, Spacing{1, 1, 1},
            [](Frame, Coordinate, Coordinate y, Coordinate) { return y > 3 ? 200 : 0; }));
        setContrast(app, 0, 255);
        app.addStep("project");
        app.settle();
        const QImage pixels = app.volumePixels();
        const QPointF place = app.volumeView().positionOf({1, 18, 20}) * pixels.devicePixelRatio();
        QVERIFY(isNear(pixels.pixel(place.toPoint()), 200, 200, 200, 2));
    }

    void drawsABallRoundFromEverySide() {
        Driver app;
        app.show(std::make_shared<FormulaSource>(
            Shape{.space = {21, 64, 64}}, Spacing{3, 1, 1},
            [](Frame, Coordinate z, Coordinate y, Coordinate x) {
                return std::lround(
                    std::clamp(500 + 100 * (24 - std::hypot(3 * (z - 10), y - 32, x - 32)), 0.0, 1000.0));
            }));
        setContrast(app, 0, 1000);
        const SliceView& slice = app.sliceView();
        app.press({"Ctrl+Y"});
        VolumeView& view = app.volumeView();
        QVERIFY(!slice.isVisible() && view.width() > 450 && view.hasFocus());
        for (int turn = 0; turn < 2; ++turn) {
            const PartOfImage ball = brightPartOf(app.volumePixels());
            const double radius = ball.bounds.width() / 2.0;
            QVERIFY(radius > 50);
            QVERIFY(std::abs(ball.bounds.height() / 2.0 / radius - 1) < 0.03);
            QVERIFY(std::abs(ball.pixels / (std::numbers::pi * radius * radius) - 1) < 0.05);
            QVERIFY(QLineF(QPointF(ball.bounds.center()) / view.devicePixelRatioF(),
                           view.positionOf({10, 32, 32}))
                        .length() < 3);
            const QPointF corner = view.positionOf({0, 0, 0});
            app.drag(view, {5, 60}, {160, 60});
            QTest::keyClick(&view, Qt::Key_Down);
            QVERIFY(QLineF(corner, view.positionOf({0, 0, 0})).length() > 20);
        }
        const QImage drawn = app.volumePixels();
        app.press({"Alt+C"});
        const QImage copied = QGuiApplication::clipboard()->image();
        QVERIFY(copied.size() == drawn.size() && copied.pixel(copied.rect().center()) == qRgb(255, 255, 255));
        // The scale bar.
        QVERIFY(brightPartOf(copied).bounds.bottom() > brightPartOf(drawn).bounds.bottom() + 20);
        app.press({"Ctrl+Y"});
        QVERIFY(slice.isVisible() && view.isVisible());
    }

    void drawsCoarselyDuringADragAndThenRefines() {
        Driver app;
        app.show(twoSheets());
        const QSize full = app.volumePixels().size();
        const auto& canvas = find<VolumeCanvas>(app.window);
        if (!canvas.isInSoftware()) {
            QSKIP("a graphics card draws this small volume fast enough to need no coarse frames");
        }
        QList<QSize> frames;
        connect(&canvas, &VolumeCanvas::frameShown, &canvas, [&](const QSize& rays) { frames << rays; });
        app.drag(app.volumeView(), {5, 60}, {60, 60});
        app.volumePixels();
        QVERIFY(frames.front().width() < full.width() * 0.7 && frames.back() == full);
    }

    void projectsAttenuatesAndComposites() {
        Driver app;
        app.show(twoSheets());
        setContrast(app, 0, 255);
        const Vector3 middle{12, 24, 24};
        QVERIFY(isRenderedAs(app, middle, 200));
        type(find(app.window, "Gamma"), "2");
        QVERIFY(isRenderedAs(app, middle, 200 * 200 / 255.0));
        type(find(app.window, "Gamma"), "1");

        choose(find(app.window, "Rendering"), "Attenuated");
        QWidget& attenuation = find(app.window, "Attenuation");
        QTest::keyClick(&attenuation, Qt::Key_Home);
        QVERIFY(isRenderedAs(app, middle, 200));
        QTest::keyClick(&attenuation, Qt::Key_End);
        const int dimmed = qGray(pixelAt(app, middle));
        QVERIFY2(dimmed > 50 && dimmed <= 100, qPrintable(QString::number(dimmed)));

        // Only the bright sheet is opaque, and then the dim one too.
        choose(find(app.window, "Rendering"), "Composite");
        Display& display = app.workspace.display;
        display.setOpacity({{0.3, 0}, {0.7, 0}, {0.78, 1}});
        QVERIFY(isNear(pixelAt(app, middle), 195, 195, 195, 8));
        const auto& editor = find<OpacityEditor>(app.window);
        app.drag(editor, editor.positionOf({0.38, 0.4}), editor.positionOf({0.38, 1}) - QPointF(0, 3));
        QVERIFY(display.look(0).opacity.size() == 4 && display.look(0).opacity[1].opacity == 1);
        QVERIFY(isNear(pixelAt(app, middle), 95, 95, 95, 8));
        clickAt(app, editor, editor.positionOf({0.38, 1}), Qt::RightButton);
        QVERIFY(display.look(0).opacity == (OpacityCurve{{0.3, 0}, {0.7, 0}, {0.78, 1}}));
    }

    void compositesAFlatStackAsOpaque() {
        Driver app;
        app.show(std::make_shared<FormulaSource>(
            Shape{.space = {3, 400, 400}}, Spacing{1, 1, 1},
            [](Frame, std::int64_t, std::int64_t, std::int64_t) { return 200; }));
        setContrast(app, 0, 255);
        choose(find(app.window, "Rendering"), "Composite");
        app.workspace.display.setOpacity({{0, 0.4}, {1, 0.4}});
        QVERIFY(isNear(pixelAt(app, {1, 150, 150}), 200, 200, 200, 8));
    }

    void showsChannelsAndThePreviewInPlace() {
        // The crop spans x = 10 to 49 and y = 8 to 39.
        constexpr Index3 kInside{4, 24, 40};
        constexpr Index3 kOutside{4, 4, 4};
        constexpr Index3 kOfChannel1{4, 24, 18};
        Driver app;
        app.show(std::make_shared<FormulaSource>(
            Shape{.c = 2, .space = {9, 48, 60}}, Spacing{1, 1, 1},
            [&](Frame frame, Coordinate z, Coordinate y, Coordinate x) {
                const Index3 voxel{z, y, x};
                const bool isFirst = isInCube(voxel, kInside) || isInCube(voxel, kOutside);
                return (frame.c == 0 ? isFirst : isInCube(voxel, kOfChannel1)) ? 200 : 0;
            }));
        Display& display = app.workspace.display;
        for (const int channel : {1, 0}) {
            display.setFrame({0, channel});
            setContrast(app, 0, 255);
        }
        const auto shows = [&](double inside, double outside, double other) {
            app.settle();
            return isNear(pixelAt(app, {4, 24, 40}), inside, 0, inside, kLevels) &&
                   isNear(pixelAt(app, {4, 24, 18}), 0, other, 0, kLevels) &&
                   (outside > 0 ? isNear(pixelAt(app, {4, 4, 4}), outside, 0, outside, kLevels)
                                : pixelAt(app, {4, 4, 4}) == Viewport::kBackground);
        };
        QVERIFY(shows(200, 200, 200));
        type(find(app.addStep("subtract"), "other"), "80");
        QVERIFY(shows(120, 200, 120));
        click(find(app.window, "Own contrast"));
        QVERIFY(shows(255, 200, 255));
        click(find(app.window, "Own contrast"));
        click(find(app.window, "Crop only"));
        QVERIFY(shows(120, 0, 120));
        click(find(app.window, "Filtered"));
        display.setShown(1, false);
        QVERIFY(shows(200, 0, 0));
    }

    void addsAndDropsChannels() {
        Driver app;
        app.show(twoSheets());
        app.volumePixels();
        app.show(std::make_shared<FormulaSource>(
            Shape{.c = 5, .space = {8, 8, 9}}, Spacing{1, 1, 1},
            [](Frame frame, Coordinate, Coordinate, Coordinate) { return 10 * (frame.c + 1); }));
        Display& display = app.workspace.display;
        for (int channel = 0; channel < 5; ++channel) {
            display.setFrame({0, channel});
            display.setContrast({0, 255});
            display.setColourMap("grey");
        }
        app.settle();
        QVERIFY(isRenderedAs(app, {4, 4, 4}, 10 + 20 + 30 + 40));
        QVERIFY(app.volumeView().notices().join(' ').contains("Only the first 4 channels"));
        display.setShown(0, false);
        display.setShown(1, false);
        app.settle();
        QVERIFY(isRenderedAs(app, {4, 4, 4}, 30 + 40 + 50));
    }

    void dragsTheCrop() {
        Driver app;
        app.show(speckleStack());
        const Document& document = app.workspace.document;
        const VolumeView& view = app.volumeView();
        app.drag(view, view.positionOf({4, 23.5, 49.5}), view.positionOf({4, 23.5, 39.5}));
        QCOMPARE(formatBox(document.crop()), "0:9,8:40,10:40");
        app.drag(view, view.positionOf({-0.5, 23.5, 24.5}), view.positionOf({5.5, 23.5, 24.5}));
        QCOMPARE(formatBox(document.crop()), "6:9,8:40,10:40");
        QCOMPARE(app.workspace.display.slice(), 6);
        const QPointF centre = view.positionOf({7, 23.5, 24.5});
        app.drag(view, centre, centre + QPointF(40, 0));
        QVERIFY(document.crop().size() == (Index3{3, 32, 30}) && document.crop()[kX].begin > 10);

        app.workspace.document.setCrop(Box3::at({0, 5, 5}, {9, 10, 10}));
        const auto zoom = [&] { return QLineF(view.positionOf({}), view.positionOf({0, 0, 1})).length(); };
        const double fitted = zoom();
        click(find(app.window, "Crop only"));
        QVERIFY(zoom() > 2 * fitted);
        click(find(app.window, "Crop only"));
        QCOMPARE(zoom(), fitted);
    }

    void reducesAVolumePastTheTextureLimit() {
        Driver app;
        app.show(std::make_shared<FormulaSource>(
            Shape{.space = {2049, 100, 100}}, Spacing{0.1, 1, 1},
            [](Frame, Coordinate z, Coordinate, Coordinate) { return z > 1500 ? 1000 : 0; }));
        const auto showsTheBrightEnd = [&] {
            return isRenderedAs(app, {1800, 90, 90}, 255) && isRenderedAs(app, {100, 10, 10}, 0);
        };
        QVERIFY(app.volumeView().notices().join(' ').contains("reduced to 1025 x 100 x 100"));
        QVERIFY(showsTheBrightEnd());
        app.workspace.pictures.setTextureLimit(256);
        app.settle();
        QVERIFY(app.volumeView().notices().join(' ').contains("reduced to 228 x 100 x 100"));
        QVERIFY(showsTheBrightEnd());
        QVERIFY(textIn(app.window).contains("2049 × 100 × 100"));
    }

    void zoomingInBringsEveryVoxelOfWhatIsInSight() {
        Driver app;
        app.show(speckleStack({.space = {8, 16, 1000}}, {1, 1, 1}));
        Pictures& pictures = app.workspace.pictures;
        pictures.setTextureLimit(128);
        app.settle();
        QVERIFY(pictures.volumeInSight().picture()->isReduced());
        for (int press = 0; press < 20; ++press) {
            app.press(Qt::Key_Plus, &app.volumeView());
        }
        app.settle();
        const Picture& close = *pictures.volumeInSight().picture();
        QVERIFY(!close.isReduced() && !app.volumeView().notices().join(' ').contains("reduced"));
        QCOMPARE(wrongVoxels(close.channels.at(0).volume, Box::in({}, close.request.box)), 0);
        app.press({"Ctrl+R"}, &app.volumeView());
        app.settle();
        QCOMPARE(pictures.volumeInSight().picture()->request.box[kX].size(), 1000);
    }
};

const bool kVolumeTestAdded = addSuite<VolumeTest>("volume");

}  // namespace voxkiln

#include "volume_test.moc"
