// Steps that must find shifts before they can be previewed or exported.

#include <QAction>
#include <QTableView>

#include "core/formats/formats.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/view/slice_view.h"
#include "tests/gui/dialog_driver.h"
#include "tests/gui/view_driver.h"

namespace voxkiln {
namespace {

/// Grains of four voxels that repeat nowhere.
std::int64_t grainAt(Coordinate z, Coordinate y, Coordinate x) {
    const Coordinate grain = (z / 3 * 131 + y / 4) * 257 + x / 4;
    return std::llround(std::fmod(std::abs(std::sin(static_cast<double>(grain))) * 43758.5453, 1.0) * 1000);
}

/// The field moves by 3 voxels along y and 5 along x between time points.
std::shared_ptr<FormulaSource> driftingGrains() {
    return std::make_shared<FormulaSource>(Shape{.t = 3, .space = {12, 48, 64}}, Spacing{1, 0.5, 0.5},
                                           [](Frame frame, Coordinate z, Coordinate y, Coordinate x) {
                                               return grainAt(z, y + 3 * frame.t, x + 5 * frame.t);
                                           });
}

int magentaPixels(const Driver& app) {
    return partWhere(app.sliceView().grab().toImage(),
                     [](QRgb pixel) { return qRed(pixel) > 100 && qBlue(pixel) > 100 && qGreen(pixel) < 20; })
        .pixels;
}

}  // namespace

class AligningTest : public QObject {
    Q_OBJECT

private slots:
    void driftShowsItsShiftsAndAnOverlay() {
        Driver app;
        app.show(driftingGrains());
        app.workspace.document.setCrop(Box3::of({12, 48, 64}));
        app.workspace.display.setFrame({2, 0});
        app.workspace.display.setOption(&ViewOptions::split, 0);
        app.addStep("drift");
        app.settle();
        const ColumnTable shifts = app.preview().table.value_or(ColumnTable());
        QCOMPARE(find<QTableView>(app.window).model()->rowCount(), 3);
        QCOMPARE(shifts.names().at(4), "dx");
        QVERIFY(std::abs(shifts.numberAt(2, 4).value_or(0) - 10) < 0.1);
        // Only the first time point has seen the left and the upper edge.
        QVERIFY(magentaPixels(app) > 500);
        click(find(app.window, "Overlay"));
        app.settle();
        QCOMPARE(magentaPixels(app), 0);
    }

    void anExportWaitsForTheShifts() {
        Driver app;
        const HeldStack stack(driftingGrains());
        app.show(stack.source);
        click(find(app.window, "preview"));
        *stack.held = true;
        app.workspace.document.setPipeline(
            {{parseStep(app.workspace.registry, "drift interpolation=nearest")}});
        stack.waitForReads();
        QVERIFY(!app.action("Export…").isEnabled());
        *stack.held = false;
        app.settle();
        app.exportTo(app.file("steady.ome.tif"));
        const Volume steady = openSource(toPath(app.file("steady.ome.tif")))->readAll();
        QCOMPARE(steady.at({2, 0}, {5, 20, 33}), static_cast<double>(grainAt(5, 20, 33)));
        QVERIFY(!stack.source->readOnUiThread);
    }

    void aStepThatMatchesNothingSaysSoOnItsCard() {
        Driver app;
        app.show(
            std::make_shared<FormulaSource>(Shape{.t = 2, .space = {12, 48, 64}}, Spacing{},
                                            [](Frame, Coordinate, Coordinate, Coordinate) { return 7; }));
        QWidget& card = app.addStep("drift");
        app.settle();
        QVERIFY2(textIn(card).contains("finds nothing in channel 0"), qPrintable(textIn(card)));
        QVERIFY(!app.action("Export…").isEnabled());
    }

    void stitchesARealMosaic() {
        const QFileInfo mosaic(qEnvironmentVariable("VOXKILN_TEST_DATA") + "/../more-data/two_tiles.czi");
        if (!mosaic.exists()) {
            QSKIP("VOXKILN_TEST_DATA does not name the folder of real stacks");
        }
        Driver app;
        app.open(mosaic.absoluteFilePath());
        app.addStep("stitch");
        app.settle();
        // multiview-stitcher finds -7.0.
        QVERIFY(std::abs(app.preview().table.value_or(ColumnTable()).numberAt(1, 4).value_or(0) + 7) < 0.2);
        QCOMPARE(app.preview().overlay.size(), std::size_t{2});
        app.exportTo(app.file("mosaic.ome.tif"));
        QVERIFY(sameBits(toReal(openSource(toPath(app.file("mosaic.ome.tif")))->read(app.preview().box)),
                         app.preview().volume));
    }
};

const bool kAligningAdded = addSuite<AligningTest>("aligning");

}  // namespace voxkiln

#include "aligning_test.moc"
