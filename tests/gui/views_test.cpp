// What the slice views draw, and working them with the mouse and the keys.

#include <QClipboard>
#include <QHeaderView>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QStatusBar>
#include <QTableView>
#include <cmath>
#include <limits>

#include "core/volume/memory_source.h"
#include "gui/panels/histogram_view.h"
#include "gui/panels/stage.h"
#include "gui/view/slice_view.h"
#include "tests/gui/formula_source.h"
#include "tests/gui/view_driver.h"

namespace voxkiln {
namespace {

/// Every voxel says where it is.
std::shared_ptr<FormulaSource> rampStack(std::int64_t channels = 1) {
    return std::make_shared<FormulaSource>(
        Shape{.t = 3, .c = channels, .space = {9, 48, 60}}, Spacing{1.5, 0.5, 0.5},
        [](Frame frame, Coordinate z, Coordinate y, Coordinate x) {
            return frame.t * 20000 + frame.c * 10000 + z * 1000 + y * 10 + x;
        });
}

SliceView& viewOf(const Driver& app, const QString& plane) {
    return find<SliceView>(app.window, plane + " view");
}

QRgb pixelAt(SliceView& view, const Vector3& index, int shift = 0) {
    const QImage pixels = view.grab().toImage();
    return pixels.pixel(((view.positionOf(index) + QPointF(shift, 0)) * pixels.devicePixelRatio()).toPoint());
}

/// Whether the voxel is drawn in this grey, to the nearest level.
bool isDrawnAs(const Driver& app, const Vector3& index, double grey) {
    return isNear(pixelAt(app.sliceView(), index), grey, grey, grey);
}

QString readOutAt(Driver& app, const SliceView& view, const Vector3& index) {
    app.hover(view, view.positionOf(index));
    return app.window.statusBar()->currentMessage().simplified();
}

QString readOutAt(Driver& app, const Vector3& index) {
    return readOutAt(app, app.sliceView(), index);
}

void turnWheel(QWidget& view, int notches, Qt::KeyboardModifiers modifiers = {}) {
    const QPointF position = view.rect().center();
    QWheelEvent event(position, view.mapToGlobal(position), {}, {0, 120 * notches}, {}, modifiers,
                      Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(&view, &event);
}

double pixelsPerVoxel(const SliceView& view) {
    return (view.positionOf({0, 0, 1}) - view.positionOf({0, 0, 0})).x();
}

void clickChannel(const Driver& app, int channel, bool onTick) {
    auto& list = find<QListWidget>(app.window, "Channels");
    list.scrollToItem(list.item(channel));
    const QRect cell = list.visualItemRect(list.item(channel));
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {},
                      onTick ? QPoint(cell.left() + 8, cell.center().y()) : cell.center());
}

bool isContrast(const Driver& app, double low, double high, double within = 0) {
    const Display& display = app.workspace.display;
    const Interval contrast = display.look(display.frame().c).contrast;
    return std::abs(contrast.low - low) <= within && std::abs(contrast.high - high) <= within;
}

/// With single quotes, since moc cannot read raw strings.
QJsonObject jsonOf(QByteArray text) {
    return QJsonDocument::fromJson(text.replace('\'', '"')).object();
}

QString refusalOf(Display& display, const char* json) {
    try {
        display.restore(jsonOf(json));
    } catch (const UsageError& error) {
        return error.what();
    }
    return {};
}

/// Shows `stack` in the XY view alone, which spares the test the cost of 3D in software.
void showFlat(Driver& app, std::shared_ptr<const Source> stack) {
    app.workspace.display.setOption(&ViewOptions::filling, Filling::XY);
    app.show(std::move(stack));
}

/// Each level says which it is: its voxels are 100 times its number, plus their x.
class PyramidSource : public Source {
public:
    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override { return "pyramid"; }
    std::vector<Shape> levels() const override {
        return {info_.shape, {.space = {8, 16, 32}}, {.space = {4, 8, 16}}};
    }

private:
    void readFrame(Frame /*frame*/, const Box3& box, int level, std::span<std::byte> out) const override {
        for (std::int64_t at = 0; at < box.voxels(); ++at) {
            out[at] = static_cast<std::byte>(std::int64_t{100} * level + box[kX].begin + at % box[kX].size());
        }
    }

    VolumeInfo info_ = VolumeInfo::of({.space = {8, 32, 64}}, DType::UInt8, {2, 1, 1});
};

}  // namespace

class ViewsTest : public QObject {
    Q_OBJECT

private slots:
    void aTableOfObjectsSortsAndFollowsTheCrosshair() {
        Driver app;
        // Bars that are 9, 30 and 100 voxels large; sorted as text, 9 would come last.
        const std::array bars{Box3::at({4, 6, 10}, {1, 3, 10}), Box3::at({4, 16, 10}, {1, 3, 3}),
                              Box3::at({4, 30, 30}, {4, 5, 5})};
        app.show(std::make_shared<FormulaSource>(
            Shape{.space = {9, 48, 60}}, Spacing{1.5, 0.5, 0.5},
            [bars](Frame, Coordinate z, Coordinate y, Coordinate x) {
                return std::ranges::any_of(bars,
                                           [&](const Box3& bar) {
                                               return bar.contains(Box3::at({z, y, x}, {1, 1, 1}));
                                           })
                           ? 900
                           : 0;
            }));
        app.workspace.document.setCrop(Box3::at({1, 2, 3}, {8, 44, 55}));
        const Registry& registry = app.workspace.registry;
        app.workspace.document.setPipeline({{parseStep(registry, "threshold value=100"),
                                             parseStep(registry, "label"), parseStep(registry, "measure")}});
        app.settle();
        auto& table = find<QTableView>(app.window);
        constexpr int kVoxels = 3;
        const auto sizeInRow = [&](int row) { return table.model()->index(row, kVoxels).data().toInt(); };
        QHeaderView& header = *table.horizontalHeader();
        QTest::mouseClick(header.viewport(), Qt::LeftButton, {},
                          {header.sectionViewportPosition(kVoxels) + 20, 5});
        QCOMPARE((std::array{sizeInRow(0), sizeInRow(1), sizeInRow(2)}), (std::array{9, 30, 100}));

        QTest::mouseClick(table.viewport(), Qt::LeftButton, {},
                          table.visualRect(table.model()->index(0, kVoxels)).center());
        app.settle();
        QCOMPARE(app.workspace.display.position(), (Index3{4, 17, 11}));
        QCOMPARE(app.workspace.tableLink.selected()->box, std::optional(bars[1]));

        SliceView& view = app.sliceView();
        QTest::mouseClick(&view, Qt::LeftButton, {}, view.positionOf({4, 33, 33}).toPoint());
        app.settle();
        QCOMPARE(table.selectionModel()->selectedRows().value(0).row(), 2);
        QVERIFY(QColor(pixelAt(view, {4, 31, 32})).saturation() > 40);
        QTest::mouseClick(&view, Qt::LeftButton, {}, view.positionOf({4, 12, 45}).toPoint());
        QVERIFY(!table.selectionModel()->hasSelection());
    }

    void spotsAreRingedInTheirSlices() {
        Driver app;
        app.show(std::make_shared<FormulaSource>(Shape{.space = {9, 48, 60}}, Spacing{0.5, 0.5, 0.5},
                                                 [](Frame, Coordinate z, Coordinate y, Coordinate x) {
                                                     return z == 4 && y == 10 && x == 45 ? 60000 : 0;
                                                 }));
        app.workspace.document.setPipeline({{parseStep(app.workspace.registry, "spots threshold=100")}});
        app.settle();
        const auto isRinged = [&](double z) {
            const QRgb pixel = pixelAt(app.sliceView(), {z, 10, 45}, 6);
            const QRgb inner = pixelAt(app.sliceView(), {z, 10, 45}, 5);
            return std::max(qRed(pixel) - qBlue(pixel), qRed(inner) - qBlue(inner)) > 60;
        };
        QCOMPARE(app.workspace.tableLink.marks().size(), std::size_t{1});
        QVERIFY(isRinged(4));
        app.workspace.display.setSlice(7);
        app.settle();
        QVERIFY(!isRinged(7));
    }

    void linksThreeSlicesAtTheCrosshair() {
        Driver app;
        app.show(rampStack());
        const Display& display = app.workspace.display;
        SliceView& xy = viewOf(app, "XY");
        SliceView& xz = viewOf(app, "XZ");
        SliceView& yz = viewOf(app, "YZ");
        const Box3 crop = app.workspace.document.crop();
        clickAt(app, xy, xy.positionOf({4, 12, 20}));
        clickAt(app, xz, xz.positionOf({6, 12, 20}));
        app.settle();
        QVERIFY(display.position() == (Index3{6, 12, 20}) && app.workspace.document.crop() == crop);
        QCOMPARE(readOutAt(app, xy, {6, 30, 40}), "x 20 µm [40], y 15 µm [30], z 9 µm [6], value 6340");
        QCOMPARE(readOutAt(app, xz, {2, 12, 30}), "x 15 µm [30], y 6 µm [12], z 3 µm [2], value 2150");
        QCOMPARE(readOutAt(app, yz, {3, 33, 20}), "x 10 µm [20], y 16.5 µm [33], z 4.5 µm [3], value 3350");
        setContrast(app, 0, 10200);
        QVERIFY(isNear(pixelAt(xz, {2, 12, 30}), 53.75, 53.75, 53.75));
        QVERIFY(isNear(pixelAt(yz, {3, 33, 20}), 83.75, 83.75, 83.75));

        const auto crosshairIn = [](SliceView& view) {
            const QRgb line = pixelAt(view, {6, 12, 20}, 30) | pixelAt(view, {6, 12, 20}, -30);
            return qBlue(line) != qRed(line);
        };
        QVERIFY(crosshairIn(xy) && crosshairIn(xz));
        app.press({"Ctrl+H"});
        QVERIFY(!crosshairIn(xy) && !crosshairIn(xz));

        // They stay lined up and true to scale through a zoom and a pan.
        turnWheel(xz, 2, Qt::ControlModifier);
        app.drag(xy, {3, 100}, {33, 120});
        QCOMPARE(xy.positionOf({0, 7, 9}).x(), xz.positionOf({0, 7, 9}).x());
        QCOMPARE(xy.positionOf({0, 7, 9}).y(), yz.positionOf({0, 7, 9}).y());
        const QPointF voxel = xz.positionOf({1, 0, 1}) - xz.positionOf({0, 0, 0});
        QCOMPARE(voxel.y() / voxel.x(), 3.0);

        app.press({"Ctrl+2"});
        app.settle();
        QVERIFY(xz.isVisible() && !xy.isVisible() && !yz.isVisible() && xz.height() > 400);
        QTest::keyClick(&find(app.window, "Slice"), Qt::Key_Right);
        QCOMPARE(display.position()[kY], 13);
        click(find(xz, "Fill the window"));
        QVERIFY(xy.isVisible() && yz.isVisible());
        app.press({"Ctrl+Shift+H"});
        QVERIFY(xy.isVisible() && !xz.isVisible() && !app.workspace.pictures.slices[kY].picture());

        Driver next;
        auto& stage = *next.window.findChild<Stage*>();
        stage.restoreLayout("rubbish");
        QVERIFY(next.workspace.display.options().sideViews);
        stage.restoreLayout(find<Stage>(app.window).saveLayout());
        QVERIFY(!next.workspace.display.options().sideViews);
    }

    void answersTheWheelAndTheKeys() {
        Driver app;
        showFlat(app, rampStack());
        Display& display = app.workspace.display;
        SliceView& view = app.sliceView();
        const double fitted = pixelsPerVoxel(view);
        turnWheel(view, -2);
        QTest::keyClick(&view, Qt::Key_Comma);
        QTest::keyClick(&view, Qt::Key_Right, Qt::ShiftModifier);
        QTest::keyClick(&view, Qt::Key_PageDown);
        QVERIFY(display.position() == (Index3{5, 24, 31}) && display.frame().t == 1);
        display.setWheelZooms(true);
        turnWheel(view, 1);
        QCOMPARE(pixelsPerVoxel(view), fitted * 1.25);
        turnWheel(view, 1, Qt::ControlModifier);
        QCOMPARE(display.slice(), 4);
        app.press({"Ctrl+5"});
        QCOMPARE(pixelsPerVoxel(view) * view.devicePixelRatioF(), 1.0);
        app.press({"Ctrl+R"});
        QCOMPARE(pixelsPerVoxel(view), fitted);

        // Inside the crop, where a drag would otherwise move that.
        const Box3 crop = app.workspace.document.crop();
        const QPointF start = view.positionOf({4, 20, 20});
        QTest::keyPress(&view, Qt::Key_Space);
        app.drag(view, start, start + QPointF(40, 0));
        QTest::keyRelease(&view, Qt::Key_Space);
        QVERIFY(app.workspace.document.crop() == crop);
        QVERIFY(std::abs(view.positionOf({4, 20, 20}).x() - start.x() - 40) < 1e-6);
    }

    void playsEveryFrameAndStartsOver() {
        Driver app;
        showFlat(app, rampStack());
        const PictureReader& reader = app.workspace.pictures.slices[kZ];
        QList<std::int64_t> times;
        QList<std::int64_t> slices;
        const QObject listener;
        connect(&reader, &PictureReader::pictureChanged, &listener, [&] {
            times << reader.picture()->request.time;
            slices << reader.picture()->request.box[kZ].begin;
        });
        type(find(app.window, "Playing speed"), "60");
        click(find(app.window, "Play the slices"));
        waitUntil([&] { return slices.size() >= 6; });
        click(find(app.window, "Play the slices"));
        QCOMPARE(slices.first(6), (QList<std::int64_t>{5, 6, 7, 8, 0, 1}));
        app.settle();
        times.clear();
        app.press({"\\"});
        waitUntil([&] { return times.size() >= 4; });
        app.press({"\\"});
        QCOMPARE(times.first(4), (QList<std::int64_t>{1, 2, 0, 1}));
        QVERIFY(app.workspace.display.options().playing == Playing::Nothing);
    }

    void blendsChannelsEachWithItsOwnLook() {
        Driver app;
        showFlat(app, rampStack(2));
        const auto pixel = [&] { return pixelAt(app.sliceView(), {4, 12, 20}); };
        setContrast(app, 4000, 4510);
        clickChannel(app, 1, false);
        setContrast(app, 14000, 14255);
        QVERIFY(isNear(pixel(), 70, 140, 70));
        QVERIFY(readOutAt(app, {4, 12, 20}).endsWith("channel 0 value 4140, channel 1 value 14140"));
        type(find(app.window, "Gamma"), "0,5");
        const double brightened = 255 * std::sqrt(140 / 255.0);
        QVERIFY(isNear(pixel(), 70, brightened, 70));
        choose(find(app.window, "Colour map"), "Red");
        QVERIFY(isNear(pixel(), 255, 0, 70));

        clickChannel(app, 1, true);
        clickChannel(app, 0, true);
        app.settle();
        QVERIFY(isNear(pixel(), 70, 0, 70));
        QCOMPARE(find<QLineEdit>(app.window, "Max").text(), "4510");
        choose(find(app.window, "Colour map"), "HiLo");
        setContrast(app, 4140, 4200);
        QVERIFY(isNear(pixel(), 0, 0, 255) && isNear(pixelAt(app.sliceView(), {4, 30, 20}), 255, 0, 0));
        QWidget& list = find(app.window, "Channels");
        QTest::keyClick(&list, Qt::Key_Right);
        QTest::keyClick(&list, Qt::Key_Space);
        QCOMPARE(app.workspace.display.shownChannels().size(), 2U);
    }

    void takesColoursFromTheFileAndLimitsTheChannelsShown() {
        VolumeInfo info = VolumeInfo::of({.c = 28, .space = {1, 40, 40}}, DType::UInt8);
        info.channelColours.resize(28);
        info.channelColours[0] = Colour{200, 100, 0};
        Volume volume(info);
        std::ranges::fill(volume.bytes(), std::byte{0});
        volume.voxels<std::uint8_t>()[20 * 40 + 20] = 9;
        Driver app;
        showFlat(app, std::make_shared<MemorySource>(volume));
        QVERIFY(isNear(pixelAt(app.sliceView(), {0, 20, 20}), 200, 100, 0));
        for (int channel = 18; channel < 28; ++channel) {
            clickChannel(app, channel, true);
        }
        QVERIFY(app.workspace.display.shownChannels() ==
                (std::vector<std::int64_t>{0, 1, 2, 3, 18, 19, 20, 21}));
    }

    void fitsTheContrastToTheStackOrThePlane() {
        Driver app;
        showFlat(app, rampStack());
        // The darkest and the brightest twentieth of a percent are left out.
        QVERIFY(isContrast(app, 0, 8529, 15));
        click(find(app.window, "Auto contrast: plane"));
        QTest::keyClick(&app.sliceView(), Qt::Key_Right);
        app.settle();
        QVERIFY(isContrast(app, 5000, 5529, 1));
        click(find(app.window, "Auto contrast: stack"));
        QTest::keyClick(&find(app.window, "Time point"), Qt::Key_Right);
        app.settle();
        QVERIFY(isContrast(app, 0, 8529, 15));
        click(find(app.window, "Auto contrast: stack"));
        QVERIFY(isContrast(app, 20000, 28529, 15));

        const auto& histogram = find<HistogramView>(app.window);
        app.drag(histogram, {histogram.positionOf(28500), 20}, {histogram.positionOf(24000), 20});
        QVERIFY(isContrast(app, 20000, 24000, 60));
        QVERIFY(app.workspace.display.look(0).autoContrast == AutoContrast::Off);
        // Each plane is a clump of values, with a gap before the next.
        const QImage bars = find<HistogramView>(app.window).grab().toImage();
        const auto barAt = [&](double value) {
            return bars.pixel((QPointF(histogram.positionOf(value), histogram.height() - 14) *
                               bars.devicePixelRatio())
                                  .toPoint()) != histogram.palette().base().color().rgb();
        };
        QVERIFY(barAt(22250) && !barAt(22780) && barAt(26250));
        app.press({"Ctrl+Shift+C"});
        QVERIFY(histogram.hasFocus());
    }

    void comparesBeforeAndAfter() {
        Driver app;
        showFlat(app, rampStack());
        setContrast(app, 4000, 4510);
        type(find(app.addStep("subtract"), "other"), "100");
        app.settle();
        // The crop spans x = 10 to 49 and y = 8 to 39.
        QVERIFY(isDrawnAs(app, {4, 30, 20}, 160) && isDrawnAs(app, {4, 30, 40}, 120));
        QVERIFY(isDrawnAs(app, {4, 30, 54}, 177));
        QVERIFY(readOutAt(app, {4, 30, 40}).endsWith("value 4340, after 4240"));

        SliceView& view = app.sliceView();
        const Box3 crop = app.workspace.document.crop();
        QWidget& comparison = find(app.window, "Comparison");
        choose(comparison, "Split top");
        QVERIFY(isDrawnAs(app, {4, 16, 40}, 100) && isDrawnAs(app, {4, 32, 20}, 120));
        choose(comparison, "Split left");
        app.drag(view, view.positionOf({4, 20, 29.5}), view.positionOf({4, 20, 15}));
        QVERIFY(isDrawnAs(app, {4, 30, 20}, 110) && app.workspace.document.crop() == crop);

        choose(comparison, "After only");
        QVERIFY(isDrawnAs(app, {4, 30, 12}, 106) && isDrawnAs(app, {4, 30, 54}, 177));

        choose(comparison, "Side by side");
        QVERIFY(view.positionOf({4, 0, 59}).x() < view.width() / 2.0 && isDrawnAs(app, {4, 30, 20}, 160));
        QVERIFY(isNear(pixelAt(view, {4, 30, 20}, view.width() / 2), 110, 110, 110));
        app.hover(view, view.positionOf({4, 30, 20}) + QPoint(view.width() / 2, 0));
        QVERIFY(app.window.statusBar()->currentMessage().endsWith("value 4320, after 4220"));

        choose(comparison, "Difference");
        QVERIFY(qBlue(pixelAt(view, {4, 30, 20})) > qRed(pixelAt(view, {4, 30, 20})));
        QVERIFY(isDrawnAs(app, {4, 30, 54}, 177));
        type(find(app.window, "other"), "-30");
        app.settle();
        QVERIFY(qBlue(pixelAt(view, {4, 30, 20})) < qRed(pixelAt(view, {4, 30, 20})));
        type(find(app.window, "other"), "0");
        app.settle();
        QVERIFY(isDrawnAs(app, {4, 30, 20}, 0));
    }

    void aResultOnAnotherScaleGetsItsOwnContrast() {
        Driver app;
        showFlat(app, rampStack());
        app.workspace.display.setOption(&ViewOptions::comparison, Comparison::AfterOnly);
        for (const std::string formula : {"a*8", "a/50"}) {
            app.workspace.document.setPipeline(
                {{parseStep(app.workspace.registry, "expression formula=" + formula)}});
            app.settle();
            // The crop's values run from 90 to 8439, and this voxel has 4340.
            QVERIFY(isNear(pixelAt(app.sliceView(), {4, 30, 40}), 130, 130, 130, 2));
        }
    }

    void sideViewsShowTheWholeDepth() {
        Driver app;
        app.show(speckleStack({.space = {50, 60, 60}}, {1, 1, 1}));
        for (const char* plane : {"XZ", "YZ"}) {
            const SliceView& view = viewOf(app, plane);
            QVERIFY(QRectF(view.rect()).contains(view.positionOf({0, 0, 0})) &&
                    QRectF(view.rect()).contains(view.positionOf({49, 59, 59})));
        }
    }

    void takesDifferencesInEveryPlane() {
        Driver app;
        app.show(speckleStack());
        // Every voxel takes the value of its neighbour to the left.
        app.workspace.document.setPipeline(
            {{{.operation = "shift", .settings = {{"offset", "0,0,1"}, {"interpolation", "nearest"}}}}});
        app.settle();
        const Box3 crop = app.workspace.document.crop();
        for (const Axis normal : kAxes) {
            const SlicePair pair(normal, app.workspace.pictures.slices[normal].picture(),
                                 app.workspace.previewer.preview());
            Index3 voxel{2, 11, 17};
            voxel[normal] = app.workspace.display.position()[normal];
            Index3 inCrop = Box3::at(voxel, {1, 1, 1}).relativeTo(crop).begin();
            inCrop[normal] = 0;
            const auto [z, y, x] = voxel;
            QCOMPARE(pair.difference(0).value().at({}, inCrop),
                     FormulaSource::speckle({}, z, y, x - 1) - FormulaSource::speckle({}, z, y, x));
        }
    }

    void plotsAProfileThroughBoth() {
        Driver app;
        showFlat(app, rampStack());
        type(find(app.addStep("subtract"), "other"), "100");
        app.settle();
        const SliceView& view = app.sliceView();
        const auto copied = [&] {
            click(find(app.window, "Copy the profile's values"));
            return QGuiApplication::clipboard()->text();
        };
        app.press({"Ctrl+L"});
        QVERIFY(copied().startsWith("distance_um\tbefore\tafter\n0\t4194\t4094\n0.5\t4195\t4095\n"));
        const QImage plot = find(app.window, "Profile plot").grab().toImage();
        const QColor accent = app.window.palette().highlight().color();
        QVERIFY(partWhere(plot, [&](QRgb pixel) { return pixel == accent.rgb(); }).bounds.width() >
                plot.width() / 2);

        // A new line, whose end is then dragged out of the crop.
        QTest::mousePress(app.window.windowHandle(), Qt::LeftButton, Qt::ControlModifier,
                          view.mapTo(&app.window, view.positionOf({4, 30, 48})).toPoint());
        app.hover(view, view.positionOf({4, 36, 40}));
        QTest::mouseRelease(app.window.windowHandle(), Qt::LeftButton, {},
                            view.mapTo(&app.window, view.positionOf({4, 36, 40})).toPoint());
        app.drag(view, view.positionOf({4, 36, 40}), view.positionOf({4, 30, 51}));
        QCOMPARE(copied(),
                 "distance_um\tbefore\tafter\n0\t4348\t4248\n0.5\t4349\t4249\n1\t4350\t\n1.5\t4351\t\n");
        click(find(app.window, "Close the profile"));
        QVERIFY(!app.workspace.display.options().profile && !app.action("Line Profile").isChecked());
    }

    void measuresTheWidthOfAPeak() {
        Profile profile;
        for (int step = 0; step <= 200; ++step) {
            profile.distances.push_back(0.1 * step);
            profile.before.push_back(100 + 50 * std::exp(-std::pow(0.1 * step - 9, 2) / 2));
            profile.after.push_back(step < 85 ? NAN : profile.before.back());
        }
        QVERIFY(std::abs(profile.widthAtHalfMaximum(profile.before).value_or(0) -
                         std::sqrt(8 * std::log(2))) < 0.005);
        QVERIFY(!profile.widthAtHalfMaximum(profile.after));
        QVERIFY(!profile.widthAtHalfMaximum(profile.distances));
    }

    void placesResultsInPhysicalSpace() {
        Driver app;
        showFlat(app, std::make_shared<FormulaSource>(Shape{.space = {9, 48, 60}}, Spacing{1.5, 0.5, 0.5},
                                                      [](Frame, Coordinate z, Coordinate y, Coordinate x) {
                                                          return z == 7 && y / 4 == 7 && x / 4 == 10 ? 200
                                                                                                     : 0;
                                                      }));
        setContrast(app, 0, 255);
        app.workspace.display.setSlice(7);
        QWidget& zoom = app.addStep("zoom");
        choose(find(zoom, "interpolation"), "nearest");
        app.settle();
        QVERIFY(app.preview().volume.info().shape.space == (Index3{18, 64, 80}));
        QVERIFY(isDrawnAs(app, {7, 28, 40}, 200) && isDrawnAs(app, {7, 31, 43}, 200));
        QVERIFY(isDrawnAs(app, {7, 27, 40}, 0) && isDrawnAs(app, {7, 31, 44}, 0));
        app.workspace.document.setPipeline({});

        app.workspace.display.setSlice(2);
        QWidget& projection = app.addStep("project");
        app.settle();
        QVERIFY(isDrawnAs(app, {2, 28, 40}, 200) && isDrawnAs(app, {2, 27, 40}, 0));
        choose(find(projection, "axis"), "y");
        app.settle();
        QCOMPARE(app.workspace.display.normal(), kY);
        QVERIFY(isDrawnAs(app, {7, 24, 40}, 200) && isDrawnAs(app, {6, 24, 40}, 0));
    }

    void givesEachObjectAColour() {
        VolumeInfo info = VolumeInfo::of({.space = {1, 1, 4}}, DType::UInt32);
        Volume labels(info);
        std::ranges::copy(std::array{0U, 1U, 2U, 1U}, labels.voxels<std::uint32_t>().begin());
        Display display;
        display.reset(info);
        const ChannelLook look = display.lookOfResult(0, Content::Labels, measureLevels(labels));
        const QImage image =
            blendedImage({{labels, look}}, PlaneSampling::of(Box3::of(info.shape.space), kZ));
        QVERIFY(image.pixel(0, 0) == qRgb(0, 0, 0) && image.pixel(1, 0) == image.pixel(3, 0));
        QVERIFY(std::abs(image.pixelColor(1, 0).hue() - image.pixelColor(2, 0).hue()) > 60);
    }

    void dragsTheCropInAnySlice() {
        Driver app;
        app.show(rampStack());
        const Document& document = app.workspace.document;
        QCOMPARE(formatBox(document.crop()), "0:9,8:40,10:50");
        const SliceView& xy = app.sliceView();
        app.drag(xy, xy.positionOf({4, 7.5, 9.5}), xy.positionOf({4, 11.5, 4.5}));
        QCOMPARE(formatBox(document.crop()), "0:9,12:40,5:50");
        app.drag(xy, xy.positionOf({4, 20, 49.5}), xy.positionOf({4, 20, 80}));
        QCOMPARE(formatBox(document.crop()), "0:9,12:40,5:60");
        app.workspace.document.setCrop(Box3::at({3, 12, 5}, {3, 20, 20}));
        const SliceView& yz = viewOf(app, "YZ");
        app.drag(yz, yz.positionOf({4, 20, 30}), yz.positionOf({6, 24, 30}));
        // It has come to the slice in which it was dragged, too.
        QCOMPARE(formatBox(document.crop()), "5:8,16:36,20:40");
        QCOMPARE(app.workspace.display.slice(), 5);
        QTest::mouseDClick(app.window.windowHandle(), Qt::LeftButton, {},
                           xy.mapTo(&app.window, xy.positionOf({4, 12, 14})).toPoint());
        QCOMPARE(formatBox(document.crop()), "4:7,2:22,4:24");
    }

    void sizesTheDefaultCropForTheDevice() {
        const Shape large{.space = {500, 2048, 2048}};
        DeviceInfo device{.kind = DeviceKind::Cpu, .computeUnits = 2};
        const std::int64_t onProcessor = defaultCrop(large, &device).voxels();
        QVERIFY(onProcessor > 900'000 && onProcessor <= 1 << 20);
        QVERIFY(defaultCrop({.c = 3, .space = large.space}, &device).voxels() <= (1 << 20) / 3);
        QCOMPARE(formatBox(defaultCrop({.space = {37, 200, 200}}, &device)), "0:37,0:200,0:200");
        QCOMPARE(formatBox(defaultCrop({.space = {1, 5, 900'000}}, &device)), "0:1,0:5,449488:450512");
        device.kind = DeviceKind::Gpu;
        QVERIFY(defaultCrop(large, &device).voxels() > 3 * onProcessor);
    }

    void savesAScreenshotWithAScaleBar() {
        Driver app;
        showFlat(app, rampStack());
        setContrast(app, 0, 60000);
        app.press({"Alt+C"});
        const QImage copied = QGuiApplication::clipboard()->image();
        const auto isWhite = [](QRgb pixel) { return pixel == qRgb(255, 255, 255); };
        const double ratio = app.window.devicePixelRatioF();
        const QImage foot = copied.copy(0, copied.height() - qRound(15 * ratio), copied.width(), 2);
        // 5 µm are ten voxels.
        QVERIFY(std::abs(partWhere(foot, isWhite).bounds.width() / ratio -
                         10 * pixelsPerVoxel(app.sliceView())) <= 2);
        QCOMPARE(partWhere(copied, [](QRgb pixel) { return qRed(pixel) > qBlue(pixel) + 50; }).pixels, 0);

        const QString file = app.file("Größe 5µm.png");
        app.runFileCommand("Save Screenshot…", file);
        waitUntil([&] { return QFile::exists(file); });
        QCOMPARE(QImage(file).convertToFormat(QImage::Format_RGB32),
                 copied.convertToFormat(QImage::Format_RGB32));
#ifndef _WIN32  // where this makes a shortcut, which is a plain file
        QVERIFY(QFile::link(app.file("gone/shot.png"), app.file("link.png")));
        app.runFileCommand("Save Screenshot…", app.file("link.png"));
        waitUntil([&] { return app.window.findChild<QMessageBox*>() != nullptr; });
        QVERIFY(find<QMessageBox>(app.window).text().contains("cannot be written"));
#endif
    }

    void savesAndRestoresTheDisplay() {
        const VolumeInfo stack = rampStack(3)->info();
        const QJsonObject written = jsonOf(
            "{'time_point': 2, 'selected_channel': 2, 'shown_channels': [0, 2], 'position': [1, 2, 3],"
            "'looks': [{'channel': 2, 'colour_map': '#ff8000', 'contrast': [5, 9.5],"
            "           'auto_contrast': 'stack', 'gamma': 0.5, 'opacity': [[0, 0], [0.25, 1]]}],"
            "'filling_view': 'xz', 'comparison': 'difference', 'split': 0.25, 'rendering': 'attenuated',"
            "'attenuation': 1, 'frames_per_second': 3, 'profile': [[0, 1, 2], [3, 1, 5]],"
            "'profile_width': 3, 'outlines': true,"
            "'side_views': false, 'crosshair': false, 'scale_bar': false,"
            "'own_contrast_for_preview': true, 'preview_in_3d': false, 'clip_to_crop': true}");
        Display display;
        display.reset(stack);
        display.restore(written);
        QVERIFY(display.frame() == (Frame{2, 2}) && display.slice() == 2 && display.options().clipToCrop);
        // Pictures that come later leave a restored contrast alone.
        display.noteLevels(2, {{0, 100}, {1, 99}, nullptr}, true);
        QCOMPARE(display.save(), written);

        for (const char* bad :
             {"{'split': 2}", "{'crosshair': 1}", "{'rendering': 'max'}", "{'position': [1, 2]}",
              "{'shown_channels': []}", "{'time_point': 0.5}", "{'frames_per_second': 0}",
              "{'looks': [{'channel': 0, 'contrast': [3, 3]}]}", "{'looks': [{'gamma': 2}]}",
              "{'looks': [{'channel': 0, 'colour_map': '#12'}]}",
              "{'looks': [{'channel': 0, 'opacity': [[1, 0], [0, 1]]}]}",
              "{'attenuation': 0, 'time_pont': 1}"}) {
            QVERIFY2(refusalOf(display, bad).contains("display setting"), bad);
            QCOMPARE(display.save(), written);
        }
        display.reset(VolumeInfo::of({.space = {1, 2, 2}}, DType::UInt8));
        display.restore(written);
        QVERIFY(display.frame() == Frame{} && display.position() == (Index3{0, 1, 1}));
    }

    void aReducedVolumeKeepsThinBrightStructures() {
        const FormulaSource stack({.space = {37, 7, 10}}, {},
                                  [](Frame, Coordinate z, Coordinate y, Coordinate x) {
                                      return z == 16 && y == 4 && x == 9 ? 50 : z == 0 ? 0 : 1;
                                  });
        const auto [reduced, levels] =
            readReduced(stack, {}, Box3::of({37, 7, 10}), {.factors = {5, 3, 4}}, {});
        QVERIFY(reduced.info().shape.space == (Index3{8, 3, 3}));
        QCOMPARE(reduced.at({}, {3, 1, 2}), 50);
        QCOMPARE(std::ranges::count(reduced.voxels<std::uint16_t>(), 1), 71);
        QVERIFY(reduced.info().placement.apply({0, 0, 1}) == (Vector3{2, 1, 5.5}));
        // The histogram is that of the stack, not of the brightest voxels.
        QCOMPARE(levels.range.low, 0);
    }

    void readsAStoredLevelOnlyIfThereIsTooMuchToRead() {
        const PyramidSource stack;
        const Box3 half = Box3::at({0, 0, 32}, {8, 32, 32});
        QCOMPARE(planReduction(stack, half, {64, 1024, 8192}).level, 0);
        const PictureReduction plan = planReduction(stack, half, {64, 4096, 2048});
        QVERIFY(plan == PictureReduction{.level = 1});
        const Volume coarse = readReduced(stack, {}, half, plan, {}).volume;
        QCOMPARE(coarse.at({}, {0, 0, 0}), 116);
        QVERIFY(coarse.info().placement.apply({1, 0, 0}) == (Vector3{2, 0.5, 32.5}));
        QVERIFY(planReduction(stack, half, {64, 4096, 128}) == (PictureReduction{{2, 1, 1}, 2, 2}));
    }

    void showsASliceOfATerabyteWithoutWaitingForTheRest() {
        constexpr Coordinate kSide = 8000;
        std::atomic<bool> held = true;
        std::atomic<int> reads = 0;
        std::atomic<bool> sliceCameFirst = false;
        const auto stack = speckleStack({.space = {kSide, kSide, kSide}});
        stack->holdsUp = [&](const Box3& box) {
            const bool isNearTheSlice =
                std::abs(box[kZ].begin - 4000) < 40 && box[kY].size() > 1 && box[kX].size() > 1;
            sliceCameFirst = sliceCameFirst || (reads++ == 0 && box[kZ] == Range{4000, 4001});
            return held && !isNearTheSlice;
        };
        Driver app;
        const Pictures& pictures = app.workspace.pictures;
        const PictureReader& slice = pictures.slices[kZ];
        app.workspace.document.setSource(stack, "Huge");
        waitUntil([&] { return slice.picture() && !slice.busy(); });
        QVERIFY(sliceCameFirst && slice.picture()->isReduced());
        QVERIFY(!readOutAt(app, {4000, 4000, 4000}).contains("value"));

        // The first preview brings the view close enough to show every voxel. The crop's own size depends on
        // the device.
        app.workspace.document.setCrop(Box3::at({3990, 3940, 3940}, {20, 120, 120}));
        app.addStep("median");
        waitUntil([&] { return !app.workspace.previewer.busy() && !slice.busy(); });
        const QString value = QString::number(FormulaSource::speckle({}, 4000, 4003, 4005));
        QVERIFY(readOutAt(app, {4000, 4003, 4005}).contains("value " + value + ","));
        QVERIFY(pictures.stackVolume.busy() && pictures.slices[kY].busy() && pictures.slices[kX].busy());
        QVERIFY(pictures.slices[kX].request().box.voxels() < 400'000);
        QVERIFY(stack->largestRead <= 1 << 24 && !stack->readOnUiThread);

        click(find(app.window, "Whole stack"));
        waitUntil([&] { return !app.workspace.previewer.busy(); });
        QVERIFY(textIn(app.window).contains("make the crop smaller"));
        held = false;
    }

    void standsInForASlowSliceWithThe3DVolume() {
        std::atomic<bool> held = false;
        const auto stack = rampStack();
        stack->holdsUp = [&](const Box3& box) { return held && box[kY].size() == 1; };
        Driver app;
        app.show(stack);
        setContrast(app, 2000, 2510);
        SliceView& xz = viewOf(app, "XZ");
        held = true;
        app.workspace.display.setPosition({4, 40, 30});
        waitUntil([&] { return xz.notices().contains("Reduced"); });
        QVERIFY(isNear(pixelAt(xz, {2, 40, 20}), 210, 210, 210));
        held = false;
        app.settle();
        QVERIFY(!xz.notices().contains("Reduced"));
    }

    void drawsAFlatImageOfNotANumber() {
        Volume volume(VolumeInfo::of({.space = {1, 20, 30}}, DType::Float32));
        std::ranges::fill(volume.voxels<float>(), std::numeric_limits<float>::quiet_NaN());
        Driver app;
        app.show(std::make_shared<MemorySource>(volume));
        QCOMPARE(readOutAt(app, {0, 5, 5}), "x [5], y [5], z [0], value nan");
        QVERIFY(isDrawnAs(app, {0, 5, 5}, 0));
        QCOMPARE(brightPartOf(app.volumePixels()).pixels, 0);
        QVERIFY(!app.workspace.display.showsSlice(kY));
    }
};

const bool kViewsTestAdded = addSuite<ViewsTest>("views");

}  // namespace voxkiln

#include "views_test.moc"
