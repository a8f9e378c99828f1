// The presets that the tutorials use, from the menu to the picture and the exported file.

#include <QTableView>
#include <cmath>

#include "gui/dialogs/file_dialogs.h"
#include "gui/view/slice_view.h"
#include "gui/view/volume_view.h"
#include "tests/gui/formula_source.h"
#include "tests/gui/view_driver.h"

namespace voxkiln {
namespace {

/// On the whole stack, so that the preview can be held against the export.
void previewPreset(Driver& app, const QString& name, const std::shared_ptr<const Source>& stack) {
    app.show(stack);
    app.workspace.document.setCrop(Box3::of(stack->info().shape.space));
    app.runMenuCommand("preset " + name);
    app.settle();
}

QStringList shownColumn(const Driver& app, const QString& heading) {
    const QAbstractItemModel& table = *find<QTableView>(app.window).model();
    QStringList cells;
    for (int column = 0; column < table.columnCount(); ++column) {
        for (int row = 0; table.headerData(column, Qt::Horizontal) == heading && row < table.rowCount();
             ++row) {
            cells << table.index(row, column).data().toString();
        }
    }
    return cells;
}

QStringList exportedColumn(Driver& app, const QString& heading) {
    app.exportTo(app.file("table.csv"));
    QFile file(app.file("table.csv"));
    QStringList cells;
    if (file.open(QIODevice::ReadOnly)) {
        QTextStream lines(&file);
        const qsizetype column = lines.readLine().split(',').indexOf(heading);
        while (!lines.atEnd()) {
            cells << lines.readLine().split(',').value(column);
        }
    }
    return cells;
}

bool exportsWhatItShows(Driver& app) {
    app.exportTo(app.file("result.ome.tif"));
    return sameBits(openSource(toPath(app.file("result.ome.tif")))->read(app.preview().box),
                    app.preview().volume);
}

double squaredDistance(const Vector3& centre, Coordinate z, Coordinate y, Coordinate x,
                       double depthScale = 1) {
    return std::pow(depthScale * (static_cast<double>(z) - centre[kZ]), 2) +
           std::pow(static_cast<double>(y) - centre[kY], 2) +
           std::pow(static_cast<double>(x) - centre[kX], 2);
}

QColor colourIn(const QImage& pixels, const QPointF& position) {
    return pixels.pixelColor((position * pixels.devicePixelRatio()).toPoint());
}

/// Whether a ring of this hue passes to the right of the point.
bool hasRing(Viewport& view, const Vector3& index, int hue) {
    const QImage pixels = view.screenshot();
    return std::ranges::any_of(std::array{5.0, 6.0}, [&](double radius) {
        const QColor colour = colourIn(pixels, view.positionOf(index) + QPointF(radius, 0));
        return std::abs(colour.hue() - hue) < 15 && colour.value() > 150 && colour.saturation() < 200;
    });
}

}  // namespace

class PresetsTest : public QObject {
    Q_OBJECT

private slots:
    void countsNucleiAndColoursThemIn3D() {
        // The second is seven times dimmer, and the last two touch.
        constexpr std::array kCentres{Vector3{4, 11, 11}, Vector3{4, 11, 46}, Vector3{4, 36, 14},
                                      Vector3{4, 36, 27}};
        Driver app;
        previewPreset(app, "count-nuclei",
                      std::make_shared<FormulaSource>(Shape{.space = {9, 48, 60}}, Spacing{1.5, 0.5, 0.5},
                                                      [&](Frame, Coordinate z, Coordinate y, Coordinate x) {
                                                          const auto holds = [&](const Vector3& centre) {
                                                              return squaredDistance(centre, z, y, x, 3) <=
                                                                     49;
                                                          };
                                                          return holds(kCentres[1])                     ? 200
                                                                 : std::ranges::any_of(kCentres, holds) ? 800
                                                                                                        : 100;
                                                      }));
        const TableLink& link = app.workspace.tableLink;
        QCOMPARE(link.marks().size(), kCentres.size());
        QVERIFY(textIn(app.window).contains("4 found."));
        QCOMPARE(exportedColumn(app, "voxels"), shownColumn(app, "voxels"));

        app.workspace.display.setOption(&ViewOptions::split, 0);
        const QImage slice = app.sliceView().screenshot();
        const QImage volume = app.volumePixels();
        const VolumeView& view = app.volumeView();
        const auto& table = find<QTableView>(app.window);
        for (const Vector3& centre : kCentres) {
            const QColor flat = colourIn(slice, app.sliceView().positionOf(centre));
            const QColor solid = colourIn(volume, view.positionOf(centre));
            QVERIFY2(solid.saturation() > 60 && std::abs(std::remainder(solid.hue() - flat.hue(), 360)) < 10,
                     qPrintable(solid.name() + " in 3D, and " + flat.name() + " in the slice"));
            clickAt(app, view, view.positionOf(centre));
            const TableMark* mark = link.selected();
            QVERIFY(mark != nullptr && std::abs(mark->position[kY] - centre[kY]) < 1 &&
                    std::abs(mark->position[kX] - centre[kX]) < 1);
            QCOMPARE(table.selectionModel()->selectedRows().value(0).row(), static_cast<int>(mark->row));
        }

        // The image stays between the objects, and those that are not selected step back.
        const auto brightness = [&](const QImage& pixels, const Vector3& index) {
            return colourIn(pixels, view.positionOf(index)).value();
        };
        QCOMPARE(colourIn(volume, view.positionOf({4, 36, 50})).saturation(), 0);
        QVERIFY(brightness(app.volumePixels(), kCentres[0]) < brightness(volume, kCentres[0]) - 30);
        QVERIFY(brightness(app.volumePixels(), kCentres[3]) > 180);
        clickAt(app, view, view.positionOf({4, 36, 50}));
        QVERIFY(!table.selectionModel()->hasSelection());
        QCOMPARE(app.volumePixels(), volume);
    }

    void countsSpotsAndRingsThem() {
        const std::array<std::vector<Vector3>, 2> spots{
            std::vector<Vector3>{{4, 10, 12}, {4, 30, 45}, {3, 40, 14}},
            std::vector<Vector3>{{4, 12, 44}, {5, 36, 34}}};
        Driver app;
        previewPreset(app, "count-spots",
                      std::make_shared<FormulaSource>(
                          Shape{.c = 2, .space = {9, 48, 60}}, Spacing{0.5, 0.5, 0.5},
                          [&](Frame frame, Coordinate z, Coordinate y, Coordinate x) {
                              std::int64_t value = FormulaSource::speckle(frame, z, y, x);
                              for (const Vector3& spot : spots.at(frame.c)) {
                                  value +=
                                      std::llround(50000 * std::exp(-squaredDistance(spot, z, y, x) / 2));
                              }
                              return value;
                          }));
        QCOMPARE(shownColumn(app, "count"), (QStringList{"3", "2"}));
        QCOMPARE(exportedColumn(app, "count"), (QStringList{"3", "2"}));
        QVERIFY(textIn(app.window).contains("5 found (3 in channel 0, 2 in channel 1)."));

        constexpr int kMagenta = 300;
        constexpr int kGreen = 120;
        for (Viewport* view : std::initializer_list<Viewport*>{&app.sliceView(), &app.volumeView()}) {
            QVERIFY(hasRing(*view, spots[0][0], kMagenta) && hasRing(*view, spots[1][0], kGreen));
        }

        // A row of counts is no place to go to, and a ring is.
        auto& table = find<QTableView>(app.window);
        const Index3 before = app.workspace.display.position();
        QTest::mouseClick(table.viewport(), Qt::LeftButton, {},
                          table.visualRect(table.model()->index(1, 2)).center());
        QCOMPARE(app.workspace.display.position(), before);
        clickAt(app, app.volumeView(), app.volumeView().positionOf(spots[1][1]));
        QVERIFY(app.workspace.display.position() == (Index3{5, 36, 34}) &&
                app.workspace.display.frame().c == 1);
    }

    void deskewsAndSharpensABead() {
        constexpr Vector3 kBead{4, 12, 12};
        Driver app;
        app.workspace.display.setOption(&ViewOptions::filling, Filling::XY);
        previewPreset(app, "deskew-deconvolve",
                      std::make_shared<FormulaSource>(
                          Shape{.space = {9, 24, 24}}, Spacing{0.6, 0.25, 0.25},
                          [&](Frame, Coordinate z, Coordinate y, Coordinate x) {
                              return std::llround(10000 * std::exp(-squaredDistance(kBead, z, y, x) / 3));
                          }));
        const Volume sharp = app.preview().volume;
        QVERIFY(std::abs(*sharp.info().spacing[kZ] - 0.6 * std::sin(qDegreesToRadians(31.8))) < 1e-9);
        QVERIFY(exportsWhatItShows(app));
        app.press({"Return"}, &find(app.window, "deskew"));
        app.settle();
        const std::span before = app.preview().volume.voxels<float>();
        const std::span after = sharp.voxels<float>();
        QVERIFY(std::ranges::max(after) > 1.5 * std::ranges::max(before));
        QCOMPARE(std::ranges::max_element(after) - after.begin(),
                 std::ranges::max_element(before) - before.begin());
    }

    void sendsASheetThroughTissue() {
        Driver app;
        app.workspace.display.setOption(&ViewOptions::filling, Filling::XY);
        previewPreset(app, "light-sheet",
                      std::make_shared<FormulaSource>(
                          Shape{.space = {9, 48, 60}}, Spacing{1.5, 0.5, 0.5},
                          [](Frame, Coordinate z, Coordinate y, Coordinate x) {
                              return squaredDistance({2, 24, 12}, z, y, x, 3) <= 16 ? 1000 : 0;
                          }));
        // Clear of the ball the focus has the intensity 1, and is thin. Behind it, the ball acts as a lens.
        const Volume& light = app.preview().volume;
        QVERIFY(std::abs(light.at({}, {4, 24, 45}) - 1) < 0.03 && light.at({}, {4, 34, 45}) < 0.03);
        QVERIFY(light.at({}, {8, 24, 12}) > 1.2 * light.at({}, {8, 24, 45}));
        QVERIFY(exportsWhatItShows(app));
    }
};

const bool kPresetsTestAdded = addSuite<PresetsTest>("presets");

}  // namespace voxkiln

#include "presets_test.moc"
