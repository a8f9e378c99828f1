// Opening and exporting, and the background work behind them.

#include "gui/dialogs/file_dialogs.h"
#include "gui/model/layers/reduction.h"
#include "tests/gui/dialog_driver.h"

namespace voxkiln {

class FilesTest : public QObject {
    Q_OBJECT

private slots:
    void exportsWhatItPreviewedForEveryOperation() {
        Driver app;
        const QString kernel = app.file("kernel.tif");
        app.show(speckleStack({.space = {2, 3, 5}}));
        app.exportTo(kernel);
        const QString plane = app.file("plane.tif");
        app.show(speckleStack({.space = {1, 48, 60}}));
        app.exportTo(plane);
        // With one bead, for the steps that look for some, and with frames that can be lined up.
        app.show(std::make_shared<FormulaSource>(
            Shape{.t = 2, .c = 2, .space = {9, 48, 60}}, Spacing{1.5, 0.5, 0.5},
            [](Frame frame, std::int64_t z, std::int64_t y, std::int64_t x) {
                const auto squared =
                    static_cast<double>(4 * (z - 4) * (z - 4) + (y - 24) * (y - 24) + (x - 30) * (x - 30));
                return FormulaSource::speckle({}, z, y, x) + 431 * frame.t + 211 * frame.c +
                       std::llround(60000 * std::exp(-squared / 5));
            }));
        app.workspace.display.setFrame({1, 1});
        for (const Operation& operation : app.workspace.registry.operations()) {
            const QString name = QString::fromStdString(operation.name);
            app.addStepsBefore(operation);
            QWidget& card = app.addStep(name);
            for (const Parameter& parameter : operation.parameters) {
                if (parameter.expectsFile) {
                    type(find(card, QString::fromStdString(parameter.name)), kernel);
                    app.settle();
                    // A flat field must be as large as the planes.
                    if (app.workspace.document.problem()) {
                        type(find(card, QString::fromStdString(parameter.name)), plane);
                    }
                }
            }
            if (name == "classify") {
                app.workspace.editor.setSetting(0, operation.parameters.front(),
                                                "class1 4,24,29 4,24,31; class2 4,5,5 4,5,9");
                app.workspace.tools.choose(Tool::None);
            }
            app.settle();
            QVERIFY2(app.workspace.previewer.preview(), qPrintable(name + ": " + textIn(card)));
            const Preview& preview = app.preview();
            QVERIFY2(preview.frame == (Frame{1, 1}) && !preview.report.estimated, qPrintable(name));
            if (operation.result == ResultKind::Volume) {
                app.exportTo(app.file(name + ".ome.tif"));
                const Volume exported = openSource(toPath(app.file(name + ".ome.tif")))->read(preview.box);
                QVERIFY2(sameBits(toReal(exported), preview.volume), qPrintable(name));
            }
            while (!app.workspace.document.pipeline().steps.empty()) {
                app.workspace.editor.remove(0);
            }
        }
    }

    void opensADroppedFileAndExportsItsCrop() {
        Driver app;
        app.show(speckleStack());
        const QString input = app.file("Größe 5µm 細胞.tif");
        app.exportTo(input);
        app.drop(input);
        QVERIFY(app.window.windowTitle().startsWith("Größe 5µm 細胞.tif"));
        type(find(app.window, "Crop start x"), "7");
        type(find(app.window, "Crop size x"), "21");
        type(find(app.addStep("maximum"), "size"), "3");
        app.exportTo(app.file("part"), "Export Crop…");
        QCOMPARE(differenceFromScipy(input, app.file("part.tif"), {"maximum=3,3,3", "crop=0:9,8:40,7:28"}),
                 "");
    }

    void keepsTheOpenStackIfAnotherIsBroken() {
        Driver app;
        click(find(app.window, "Try the sample"));
        app.settle();
        const QString broken = app.file("<b>cut.tif");
        app.exportTo(app.file("whole.tif"));
        QVERIFY(QFile::copy(app.file("whole.tif"), broken) && QFile::resize(broken, 100));
        app.drop(broken);
        QVERIFY2(app.message().startsWith("Could not open") && app.message().contains("<b>cut.tif"),
                 qPrintable(app.message()));
        QCOMPARE(app.workspace.document.name(), "Sample");
        for (const QObject* child : app.window.findChildren<QObject*>()) {
            if (child->inherits("QLabel") && child->property("text").toString().contains("<b>")) {
                QCOMPARE(child->property("textFormat").toInt(), Qt::PlainText);
            }
        }
    }

    void opensAnOmeZarrAndAFolderOfPlanes() {
        Driver app;
        const Document& document = app.workspace.document;
        const Shape shape{.space = {3, 20, 30}};
        app.show(speckleStack(shape));
        app.exportTo(app.file("cells.ome.zarr"));
        QVERIFY(QDir().mkdir(app.file("planes")));
        for (const std::int64_t z : {0, 1, 2}) {
            app.workspace.document.setCrop(Box3::at({z, 0, 0}, {1, 20, 30}));
            app.exportTo(app.file(QString("planes/z%1.tif").arg(z + 8)), "Export Crop…");
        }

        // File managers end a folder's address with a slash.
        app.drop(app.file("cells.ome.zarr/"));
        QCOMPARE(document.name(), "cells.ome.zarr");
        QCOMPARE(wrongVoxels(document.source()->readAll(), Box::of(shape)), 0);
        QCOMPARE(toText(proposedFile(document, "-result")), app.file("cells-result"));

        app.runMenuCommand("Open Folder…");
        answerFileDialog(app.file("planes"));
        app.settle();
        QCOMPARE(document.name(), "planes");
        QCOMPARE(wrongVoxels(document.source()->readAll(), Box::of(shape)), 0);
    }

    void correctsAxesAndVoxelSize() {
        Driver app;
        const Document& document = app.workspace.document;
        const Shape stored{.c = 2, .space = {5, 20, 30}};
        app.show(speckleStack(stored));
        app.exportTo(app.file("stack.tif"));
        app.open(app.file("stack.tif"));
        const auto correct = [&](const std::function<void(QDialog&)>& edit, const QString& button = "OK") {
            QDialog& dialog = openDialog(app, "Stack Properties…");
            edit(dialog);
            click(find(dialog, button));
            app.settle();
        };

        correct([](QDialog& dialog) {
            fill(find(dialog, "x (µm)"), "-1");
            click(find(dialog, "OK"));
            QVERIFY(textIn(dialog).contains("must be a number above 0"));
            fill(find(dialog, "x (µm)"), "0,25");
        });
        QVERIFY(document.source()->info().spacing == (Spacing{1.5, 0.5, 0.25}));

        correct([](QDialog& dialog) {
            choose(find(dialog, "axis Z"), "5 channels");
            click(find(dialog, "OK"));
            QVERIFY(textIn(dialog).contains("Two axes cannot"));
            choose(find(dialog, "axis C"), "2 slices");
        });
        QVERIFY(document.source()->info().shape == (Shape{.c = 5, .space = {2, 20, 30}}));
        QVERIFY(document.source()->info().spacing == (Spacing{std::nullopt, 0.5, 0.25}));
        QCOMPARE(document.source()->readAll().at({0, 4}, {1, 7, 9}), FormulaSource::speckle({0, 1}, 4, 7, 9));

        // The second correction starts from the first.
        correct([](QDialog& dialog) { choose(find(dialog, "axis C"), "5 time"); });
        QCOMPARE(document.source()->readAll().at({4, 0}, {1, 7, 9}), FormulaSource::speckle({0, 1}, 4, 7, 9));

        correct([](QDialog&) {}, "As in the file");
        QVERIFY(document.source()->info().shape == stored);
        QVERIFY(document.source()->info().spacing == (Spacing{1.5, 0.5, 0.5}));
    }

    void pointsToThePropertiesOfAFileThatLeavesAChoice() {
        Driver app;
        const Document& document = app.workspace.document;
        runPython(
            "import sys, numpy, tifffile\n"
            "tifffile.imwrite(sys.argv[1], numpy.zeros((6, 8, 9), 'u1'), metadata=None)\n"
            "with tifffile.TiffWriter(sys.argv[2]) as file:\n"
            "    for name, depth in ('left', 2), ('right', 5):\n"
            "        file.write(numpy.full((depth, 8, 9), depth, 'u1'), metadata={'axes': 'ZYX', 'Name': "
            "name})",
            {app.file("pages.tif"), app.file("wells.ome.tif")});
        for (const auto& [file, field, item] : {std::tuple("pages.tif", "axis Z", "6 time"),
                                                std::tuple("wells.ome.tif", "Series", "1: right")}) {
            app.open(app.file(file));
            click(find(find(app.window, "messageBar"), "Stack Properties…"));
            choose(find(topDialog(), field), item);
            click(find(topDialog(), "OK"));
            app.settle();
            const bool isSeries = document.openOptions().series == 1;
            QVERIFY2(document.source()->info().shape ==
                         (isSeries ? Shape{.space = {5, 8, 9}} : Shape{.t = 6, .space = {1, 8, 9}}),
                     qPrintable(file + textIn(app.window)));
            QCOMPARE(document.source()->readAll().at({}, {}), isSeries ? 5 : 0);
        }
        QCOMPARE(document.openOptions().series, 1);
    }

    void theNewestRequestWins() {
        std::atomic<bool> held = false;
        const auto stack = speckleStack();
        stack->holdsUp = [&](const Box3&) { return held.load(); };
        Driver app;
        app.show(stack);
        app.exportTo(app.file("input.tif"));
        held = true;
        QWidget& size = find(app.addStep("maximum"), "size");
        waitUntil([&] { return stack->readsWaiting > 0; });
        for (const char* text : {"9", "1", "5"}) {
            type(size, text);
        }
        QVERIFY(textIn(app.window).contains("Updating"));
        held = false;
        app.settle();
        QVERIFY(!stack->readOnUiThread);
        app.exportTo(app.file("result.tif"), "Export Crop…");
        QVERIFY(sameBits(openSource(toPath(app.file("result.tif")))->readAll(), app.preview().volume));
        QCOMPARE(differenceFromScipy(app.file("input.tif"), app.file("result.tif"),
                                     {"maximum=5,3,3", "crop=0:9,8:40,10:50"}),
                 "");
    }

    void aStoppedJobDeliversNothing() {
        QStringList heard;
        std::atomic<bool> started = false;
        Worker worker([&](const std::string& message) { heard << QString::fromStdString(message); });
        const auto jobSaying = [&](const QString& word) {
            return [&heard, word](const Worker::Link&) { return [&heard, word] { heard << word; }; };
        };
        worker.replace([&](const Worker::Link& link) {
            started = true;
            while (!link.stop().stop_requested()) {
                std::this_thread::yield();
            }
            link.post([&] { heard << "late progress"; });
            return [&] { heard << "late result"; };
        });
        waitUntil([&] { return started.load(); });
        worker.follow(jobSaying("passed over"));
        worker.follow(jobSaying("newest"));
        waitUntil([&] { return !worker.busy(); });
        QCOMPARE(heard, QStringList{"newest"});
    }
};

const bool kFilesTestAdded = addSuite<FilesTest>("files");

}  // namespace voxkiln

#include "files_test.moc"
