// Stack Properties: what it shows of a file, and what its corrections do.

#include <QClipboard>
#include <QComboBox>
#include <QTabWidget>

#include <QAction>
#include <QLabel>
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/document/stack_properties.h"
#include "tests/gui/dialog_driver.h"

namespace voxkiln {
namespace {

/// Twelve unnamed pages, each filled with its number.
void openNumberedPages(Driver& app) {
    runPython(
        "import sys, numpy, tifffile\n"
        "pages = numpy.arange(12, dtype='u2')[:, None, None] + numpy.zeros((8, 9), 'u2')\n"
        "tifffile.imwrite(sys.argv[1], pages, metadata=None, photometric='minisblack')",
        {app.file("pages.tif")});
    app.open(app.file("pages.tif"));
}

void openChannels(Driver& app, int channels) {
    runPython(
        "import sys, numpy, tifffile\n"
        "voxels = numpy.random.default_rng(1).integers(0, 900, (3, 5, int(sys.argv[2]), 20, 30), 'u2')\n"
        "tifffile.imwrite(sys.argv[1], voxels, imagej=True, resolution=(4, 4),\n"
        "                 metadata={'axes': 'TZCYX', 'unit': 'um', 'spacing': 0.5, 'finterval': 2.5})",
        {app.file("cells.tif"), QString::number(channels)});
    app.open(app.file("cells.tif"));
}

QDialog& openProperties(const Driver& app, int tab = 0) {
    QDialog& dialog = openDialog(app, "Stack Properties…");
    find<QTabWidget>(dialog).setCurrentIndex(tab);
    return dialog;
}

void applyProperties(Driver& app) {
    click(find(topDialog(), "OK"));
    if (QApplication::activeModalWidget() != nullptr) {
        throw std::runtime_error("the properties were refused: " + textIn(topDialog()).toStdString());
    }
    app.settle();
}

const VolumeInfo& stackOf(const Driver& app) {
    return app.workspace.document.source()->info();
}

}  // namespace

class PropertiesTest : public QObject {
    Q_OBJECT

private slots:
    void splitsPagesIntoAxes() {
        Driver app;
        openNumberedPages(app);
        QVERIFY2(app.message().contains("Stack Properties") && !app.message().contains("--"),
                 qPrintable(app.message()));
        QDialog& dialog = openProperties(app);
        click(find(dialog, "split"));
        fill(find(dialog, "Channels"), "5");
        click(find(dialog, "OK"));
        QVERIFY(textIn(dialog).contains("must make the file's 12 pages"));
        fill(find(dialog, "Channels"), "2");
        fill(find(dialog, "Time points"), "2");
        applyProperties(app);
        QVERIFY(stackOf(app).shape == (Shape{.t = 2, .c = 2, .space = {3, 8, 9}}));
        // As ImageJ counts: channels, then slices, then time points.
        QCOMPARE(app.workspace.document.source()->readAll().at({1, 0}, {2, 0, 0}), 10);

        choose(find(openProperties(app), "Order of the pages"), "Slices change fastest, then time points");
        applyProperties(app);
        QCOMPARE(app.workspace.document.source()->readAll().at({1, 0}, {2, 0, 0}), 5);

        app.runMenuCommand("Copy as Command Line");
        QCOMPARE(runInShell(QApplication::clipboard()->text(), app.file("")), "");
        QVERIFY(sameBits(openSource(toPath(app.file("pages-result.ome.tif")))->readAll(),
                         app.workspace.document.source()->readAll()));

        click(find(openProperties(app), "split"));
        applyProperties(app);
        QVERIFY(stackOf(app).shape == (Shape{.space = {12, 8, 9}}));
    }

    void correctsPlaceTimeContentAndOptics() {
        Driver app;
        openChannels(app, 2);
        app.workspace.display.setFrame({2, 1});
        QCOMPARE(find<QLabel>(app.window, "clock").text(), "5.00 s");
        const Box3 crop = Box3::at({1, 2, 3}, {2, 9, 9});
        app.workspace.document.setCrop(crop);

        QDialog& dialog = openProperties(app);
        QCOMPARE(find<QLineEdit>(dialog, "Frame interval").text(), "2.5s");
        fill(find(dialog, "Frame interval"), "2 min");
        fill(find(dialog, "Origin x"), "-12,5");
        find<QTabWidget>(dialog).setCurrentIndex(1);
        fill(find(dialog, "Numerical aperture"), "14");
        click(find(dialog, "OK"));
        QVERIFY2(textIn(dialog).contains("such as 1.4"), qPrintable(textIn(dialog)));
        fill(find(dialog, "Numerical aperture"), "1,4");
        QCOMPARE(find<QLineEdit>(dialog, "Numerical aperture of channel 1").text(), "1.4");
        fill(find(dialog, "Emission of channel 1"), "610");
        QCOMPARE(find<QLineEdit>(dialog, "Emission").placeholderText(), "differs");
        choose(find(dialog, "Content of channel 0"), "labels");
        applyProperties(app);

        const auto isCorrected = [](const VolumeInfo& stack) {
            return stack.timing.interval == 120 && stack.origin()[kX] == -12.5 && stack.optics[0].na == 1.4 &&
                   !stack.optics[0].emission && qFuzzyCompare(stack.optics[1].emission.value_or(0), 0.61) &&
                   stack.content[0] == Content::Labels && stack.content[1] == Content::Intensity;
        };
        QVERIFY(isCorrected(stackOf(app)));
        QCOMPARE(find<QLabel>(app.window, "clock").text(), "240.0 s");
        QVERIFY(app.workspace.display.frame() == (Frame{2, 1}) &&
                app.workspace.display.look(0).coloursObjects);

        app.runMenuCommand("Copy as Command Line");
        QCOMPARE(runInShell(QApplication::clipboard()->text(), app.file("")), "");
        QVERIFY(isCorrected(openSource(toPath(app.file("cells-result.ome.tif")))->info()));

        app.runMenuCommand("Undo Change Stack Properties");
        app.settle();
        QVERIFY(stackOf(app).timing.interval == 2.5 && !stackOf(app).optics[0].na);
        QVERIFY(!app.workspace.display.look(0).coloursObjects && app.workspace.document.crop() == crop);
        QCOMPARE(app.workspace.history.undoLabel(), "Change Crop");
        // Faster than the file opens.
        for (const char* command : {"redo", "undo", "redo"}) {
            app.action(command).trigger();
        }
        app.settle();
        QVERIFY(isCorrected(stackOf(app)));

        app.runFileCommand("Save Project", app.file("work.voxkiln"));
        openNumberedPages(app);
        QCOMPARE(app.workspace.history.undoLabel(), "");
        app.runFileCommand("Open Project…", app.file("work.voxkiln"));
        app.settle();
        QVERIFY(isCorrected(stackOf(app)));
    }

    void reachesEveryChannelAndDropsWhatNewAxesOutdate() {
        Driver app;
        openChannels(app, 7);
        QDialog& dialog = openProperties(app, 1);
        fill(find(dialog, "First channel shown"), "3");
        fill(find(dialog, "Pinhole of channel 6"), "1.5");
        choose(find(dialog, "Microscope"), "spinning disk");
        applyProperties(app);
        QVERIFY(stackOf(app).optics[6].pinhole == 1.5 && !stackOf(app).optics[3].pinhole);

        choose(find(openProperties(app), "axis C"), "7 time points");
        choose(find(topDialog(), "axis T"), "3 channels");
        applyProperties(app);
        QVERIFY(stackOf(app).shape.c == 3 &&
                stackOf(app).optics[2] == Optics{.modality = Modality::SpinningDisk});
    }

    void judgesHowMuchWasRecorded() {
        VolumeInfo mosaic = VolumeInfo::of({.c = 2, .space = {10, 100, 100}}, DType::UInt8);
        mosaic.recorded.parts = {Recorded::Part::of(Box3::of({10, 50, 100})),
                                 Recorded::Part::of(Box3::of({10, 100, 50}))};
        mosaic.recorded.parts.back().c = Range{0, 1};
        // Three quarters of one channel, and half of the other.
        QVERIFY(std::abs(recordedShare(mosaic) - 0.625) < 0.01);
    }
};

const bool kPropertiesTestAdded = addSuite<PropertiesTest>("properties");

}  // namespace voxkiln

#include "properties_test.moc"
