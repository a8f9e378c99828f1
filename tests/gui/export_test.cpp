// The export and batch dialogs, and the queue behind them.

#include <QComboBox>
#include <QListWidget>
#include <QPointer>
#include <QProgressBar>
#include <QTreeWidget>

#include <QClipboard>
#include "core/base/files.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/jobs/job_text.h"
#include "tests/gui/dialog_driver.h"

namespace voxkiln {
namespace {

using State = ExportJob::State;

Volume readBack(const QString& path) {
    return openSource(toPath(path))->readAll();
}

}  // namespace

class ExportTest : public QObject {
    Q_OBJECT

private slots:
    void exportsTheChosenPartInTheChosenTypeAndWarnsOfClipping() {
        Driver app;
        app.show(speckleStack({.t = 4, .c = 3, .space = {9, 48, 60}}));
        const Box part{{1, 3}, {1, 2}, Box3::at({2, 5, 7}, {4, 16, 32})};
        app.workspace.document.setCrop(part.space);
        app.settle();
        QDialog& dialog = openDialog(app, "Export…");
        QVERIFY(textIn(dialog).contains("with reading and writing") && !textIn(dialog).contains("clipped"));
        fill(find(dialog, "File"), app.file("part.TIF"));
        choose(find(dialog, "Format"), "OME-TIFF");
        QCOMPARE(find<QLineEdit>(dialog, "File").text(), app.file("part.ome.tif"));
        choose(find(dialog, "Region"), "Crop");
        fill(find(dialog, "Last channel"), "0");
        fill(find(dialog, "Channels"), "1");  // which takes the last one along
        fill(find(dialog, "Time points"), "1");
        fill(find(dialog, "Last time point"), "2");
        QVERIFY2(textIn(dialog).contains("\n8 KiB"), qPrintable(textIn(dialog)));
        choose(find(dialog, "Type"), "uint8");
        QVERIFY2(textIn(dialog).contains("\n4 KiB") && textIn(dialog).contains("will be clipped"),
                 qPrintable(textIn(dialog)));
        click(find(dialog, "Export"));
        finishExports(app);

        const Volume exported = readBack(app.file("part.ome.tif"));
        QVERIFY(exported.info().dtype == DType::UInt8);
        QCOMPARE(wrongVoxels(exported, part, [](double value) { return std::min(value, 255.0); }), 0);
        QVERIFY(textIn(find(app.window, "queueBar")).contains("were clipped"));
        QVERIFY(app.workspace.document.pipeline().steps.empty());
        QVERIFY(find<QLineEdit>(openDialog(app, "Export…"), "File").text().endsWith("-result.ome.tif"));
    }

    void closesIfAStackWithFewerChannelsArrives() {
        Driver app;
        app.show(speckleStack({.c = 900, .space = {1, 8, 8}}));
        app.addStep("subtract");
        app.settle();
        const QPointer dialog = &openDialog(app, "Export…");
        fill(find(*dialog, "Channels"), "800");
        // The sample's channels have names and colours, which the dialog's range would overrun.
        app.workspace.document.openSample();
        waitUntil([&] { return dialog == nullptr || !dialog->isVisible(); });
        const ExportChoices stale{.path = toPath(app.file("result.tif")), .channels = Range{800, 900}};
        QVERIFY(app.workspace.forecaster.forecast(stale).obstacle.find("those channels") !=
                std::string::npos);
    }

    void judgesTimeAndClippingByThePreview() {
        Driver app;
        app.show(speckleStack({.t = 4, .space = {9, 48, 60}}));
        app.addStep("median");
        app.settle();
        ExportChoices choices{.path = toPath(app.file("result.tif")), .region = ExportRegion::Crop};
        const double ofThePreview = app.preview().stepTimes.begin()->second.cost.seconds;
        QVERIFY(ofThePreview > 0);
        QCOMPARE(app.workspace.forecaster.forecast(choices).seconds.value_or(0), 4 * ofThePreview);

        QDialog& dialog = openDialog(app, "Export…");
        QVERIFY(textIn(dialog).contains("with reading and writing"));
        choose(find(dialog, "Type"), "uint8");
        QVERIFY2(textIn(dialog).contains("Values will be clipped: those seen so far"),
                 qPrintable(textIn(dialog)));
        choose(find(dialog, "Type"), "int16");
        QVERIFY2(textIn(dialog).contains("those seen so far fit"), qPrintable(textIn(dialog)));
        choose(find(dialog, "Type"), "float32");
        QVERIFY(!textIn(dialog).contains("clipped"));
        app.workspace.livePreview.setEnabled(false);
        QVERIFY(textIn(dialog).contains("Unknown until"));

        QCOMPARE(describeJob({.destinations = {"a.tif"},
                              .state = State::Running,
                              .progress = {"Filtering", 0.5},
                              .secondsLeft = 12}),
                 "Exporting “a.tif”. Filtering, about 12 s left.");
        QCOMPARE(describeDuration(0.2), "under a second");
        QCOMPARE(describeDuration(42.4), "about 42 s");
        QCOMPARE(describeDuration(600), "about 10 min");
        QCOMPARE(describeDuration(9000), "about 2.5 h");
    }

    void saysWhatAFormatCannotHold() {
        Driver app;
        app.show(speckleStack());
        QDialog& dialog = openDialog(app, "Export…");
        choose(find(dialog, "Type"), "int32");
        QVERIFY(textIn(dialog).contains("ImageJ has no int32 type") && find(dialog, "Export").isEnabled());
        fill(find(dialog, "File"), app.file("stack.mrc"));
        QVERIFY(find<QComboBox>(dialog, "Format").currentText().startsWith("MRC"));
        QVERIFY(textIn(dialog).contains("MRC cannot hold int32") && !find(dialog, "Export").isEnabled());
        choose(find(dialog, "Type"), "float32");
        QVERIFY(find(dialog, "Export").isEnabled());

        for (const auto& [path, complaint] : {std::pair(app.file("no/such/stack.tif"), "there is no folder"),
                                              std::pair(app.file(""), "add a name")}) {
            fill(find(dialog, "File"), path);
            click(find(dialog, "Export"));
            QVERIFY2(textIn(dialog).contains(complaint), qPrintable(textIn(dialog)));
        }
        QVERIFY(app.workspace.exporter.jobs().empty());
    }

    void compressesOnRequestAndBrowsesForTheFile() {
        Driver app;
        const Shape shape{.space = {9, 96, 120}};
        app.show(speckleStack(shape));
        app.exportTo(app.file("plain.ome.tif"));
        QDialog& dialog = openDialog(app, "Export…");
        click(find(dialog, "&Browse…"));
        answerFileDialog(app.file("small"));
        click(find(dialog, "Compress"));
        QVERIFY(textIn(dialog).contains("before compression"));
        click(find(dialog, "Export"));
        finishExports(app);
        QVERIFY(QFileInfo(app.file("small.ome.tif")).size() < QFileInfo(app.file("plain.ome.tif")).size());
        QCOMPARE(wrongVoxels(readBack(app.file("small.ome.tif")), Box::of(shape)), 0);
    }

    void asksBeforeReplacingAFileAndNeverReplacesTheInput() {
        Driver app;
        app.show(speckleStack());
        const QString input = app.file("input.tif");
        const QString output = app.file("output.tif");
        app.exportTo(input);
        app.exportTo(output);
        app.open(input);
        app.addStep("median");

        QDialog& dialog = openDialog(app, "Export…");
        const auto exportAndAnswer = [&](const QString& path, const QString& answer) {
            fill(find(dialog, "File"), path);
            click(find(dialog, "Export"));
            click(find(topDialog(), answer));
        };
        exportAndAnswer(app.file("output"), "Cancel");
        exportAndAnswer(input, "Replace");
        QVERIFY2(textIn(dialog).contains("input"), qPrintable(textIn(dialog)));
        QVERIFY(app.workspace.exporter.jobs().empty());
        exportAndAnswer(output, "Replace");
        finishExports(app);
        QCOMPARE(differenceFromScipy(input, output, {"median=1,3,3"}), "");
    }

    void writesFurtherResultsOfTheSameRun() {
        Driver app;
        app.show(speckleStack());
        const QString input = app.file("input.tif");
        app.exportTo(input);
        app.open(input);
        Pipeline steps;
        for (const char* step : {"median id=calm size=1,3,3", "statistics", "maximum size=3"}) {
            steps.steps.push_back(parseStep(app.workspace.registry, step));
        }
        steps.steps[1].id = "numbers";
        app.workspace.document.setPipeline(steps);
        app.settle();
        writeFileAtomically(toPath(app.file("out-numbers.csv")), "precious");

        QDialog& dialog = openDialog(app, "Export Crop…");
        for (int row = 0; row < 2; ++row) {
            click(find(dialog, "Add the result of an earlier step"));
            QCoreApplication::processEvents();
        }
        fill(find(dialog, "File"), app.file("out.tif"));
        QCOMPARE(find<QLineEdit>(find(dialog, "further 0")).text(), "out-numbers.csv");
        auto& file = find<QLineEdit>(find(dialog, "further 1"));
        QCOMPARE(file.text(), "out-calm.tif");
        for (const auto& [name, complaint] :
             {std::pair("out.tif", "cannot both"), std::pair("calm.csv", ".tif")}) {
            fill(file, name);
            QVERIFY2(!find(dialog, "Export").isEnabled() && textIn(dialog).contains(complaint),
                     qPrintable(textIn(dialog)));
        }
        fill(file, "input.tif");
        click(find(dialog, "Export"));
        click(find(topDialog(), "Cancel"));
        QCOMPARE(app.filesWritten(), (QStringList{"input.tif", "out-numbers.csv"}));
        click(find(topDialog(), "Export"));
        for (const char* name : {"out-numbers.csv", "input.tif"}) {
            QVERIFY2(textIn(topDialog()).contains(name), name);
            click(find(topDialog(), "Replace"));
        }
        QVERIFY2(dialog.isVisible() && textIn(dialog).contains("an input"), qPrintable(textIn(dialog)));

        fill(file, "calm");
        click(find(dialog, "&Copy as command"));
        click(find(dialog, "Export"));
        finishExports(app);
        QVERIFY(textIn(find(app.window, "queueBar")).contains("“out.tif”, “out-numbers.csv” and “calm.tif”"));
        const auto checkFiles = [&] {
            const QString crop = "crop=0:9,8:40,10:50";
            QCOMPARE(differenceFromScipy(input, app.file("calm.tif"), {"median=1,3,3", crop}), "");
            QCOMPARE(differenceFromScipy(input, app.file("out.tif"), {"median=1,3,3", "maximum=3,3,3", crop}),
                     "");
            runPython(
                "import sys, csv, tifffile\n"
                "assert float(next(csv.DictReader(open(sys.argv[1])))['max']) == "
                "tifffile.imread(sys.argv[2]).max()",
                {app.file("out-numbers.csv"), app.file("calm.tif")});
        };
        checkFiles();
        for (const char* name : {"out.tif", "out-numbers.csv", "calm.tif"}) {
            QVERIFY(QFile::remove(app.file(name)));
        }
        QCOMPARE(runInShell(QApplication::clipboard()->text(), app.file("")), "");
        checkFiles();
    }

    void queuesExportsWithTheStepsOfTheirTime() {
        const HeldStack stack;
        Driver app;
        const Exporter& exporter = app.workspace.exporter;
        app.show(stack.source);
        app.exportTo(app.file("input.tif"));
        QWidget& size = find(app.addStep("maximum"), "size");
        type(size, "3");
        app.settle();
        *stack.held = true;
        const int first = queueExport(app, app.file("first.tif"));
        stack.waitForReads();
        const int dropped = queueExport(app, app.file("dropped.tif"));
        type(size, "5");
        const int last = queueExport(app, app.file("last.tif"));
        try {
            app.workspace.exporter.queueExport({.path = toPath(app.file("last.tif"))});
            QFAIL("two jobs were queued for one file");
        } catch (const UsageError& error) {
            QVERIFY2(QString(error.what()).contains("last.tif"), error.what());
        }

        QVERIFY(textIn(jobRow(app, first)).startsWith("Exporting “first.tif”"));
        QVERIFY(find<QProgressBar>(jobRow(app, first)).value() < 1000);
        QVERIFY(textIn(jobRow(app, last)).startsWith("Waiting"));
        click(find(jobRow(app, dropped), "Cancel"));
        QVERIFY(exporter.job(dropped)->state == State::Cancelled &&
                exporter.job(first)->state == State::Running);
        *stack.held = false;
        finishExports(app);
        QCOMPARE(app.filesWritten(), (QStringList{"first.tif", "input.tif", "last.tif"}));
        QCOMPARE(differenceFromScipy(app.file("input.tif"), app.file("first.tif"), {"maximum=3,3,3"}), "");
        QCOMPARE(differenceFromScipy(app.file("input.tif"), app.file("last.tif"), {"maximum=5,3,3"}), "");
        for (const int id : {first, dropped, last}) {
            click(find(jobRow(app, id), "Close"));
        }
        QVERIFY(exporter.jobs().empty() && !app.window.findChild<QWidget*>("queueBar")->isVisible());
    }

    void aCancelledOrFailedExportLeavesNothingAndTheNextGoesOn() {
        const HeldStack stack;
        Driver app;
        app.show(stack.source);
        app.addStep("median");
        app.settle();
        *stack.held = true;
        const int cancelled = queueExport(app, app.file("cancelled.tif"));
        stack.waitForReads();
        QVERIFY(QDir().mkdir(app.file("gone")));
        const int failed = queueExport(app, app.file("gone/failed.tif"));
        QVERIFY(QDir().rmdir(app.file("gone")));
        queueExport(app, app.file("result.tif"));
        click(find(jobRow(app, cancelled), "Cancel"));
        *stack.held = false;
        finishExports(app);
        QVERIFY(textIn(jobRow(app, cancelled)).contains("cancelled. No file was written"));
        QCOMPARE(app.filesWritten(), QStringList{"result.tif"});
        app.exportTo(app.file("another.tif"));
        QVERIFY(textIn(jobRow(app, failed)).startsWith("Could not export “failed.tif”"));
    }

    void closesInTheMiddleOfAPreviewAndAnExport() {
        const QTemporaryDir output;
        const HeldStack stack;
        {
            Driver app;
            app.show(stack.source);
            *stack.held = true;
            app.addStep("median");
            stack.waitForReads();
            const int running = queueExport(app, output.filePath("running.tif"));
            stack.waitForReads(2);
            queueExport(app, output.filePath("waiting.tif"));

            QVERIFY(!app.window.close());
            QVERIFY(textIn(topDialog()).contains("2 exports have not finished"));
            click(find(topDialog(), "Cancel"));
            QVERIFY(app.workspace.exporter.job(running)->state == State::Running);
            QVERIFY(!app.window.close());
            click(find(topDialog(), "Quit anyway"));
            QVERIFY(!app.window.isVisible() && app.workspace.previewer.busy() &&
                    app.workspace.exporter.busy());
            *stack.held = false;
        }
        QCOMPARE(QDir(output.path()).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot),
                 QStringList());
    }

    void runsABatchAndShowsWhatBecameOfEachFile() {
        Driver app;
        const QStringList inputs{app.file("a.tif"), app.file("<b>broken.tif"), app.file("c 細胞.tif")};
        app.show(speckleStack());
        app.exportTo(inputs[0]);
        app.show(speckleStack({.space = {5, 20, 31}}));
        app.exportTo(inputs[2]);
        QVERIFY(QFile::copy(inputs[0], inputs[1]) && QFile::resize(inputs[1], 100));
        app.addStep("median");

        const auto start = [&](QDialog& dialog) {
            click(find(dialog, "Start"));
            finishExports(app);
            return app.workspace.exporter.jobs().back().id;
        };
        QDialog& dialog = openDialog(app, "Batch…");
        QVERIFY(!find(dialog, "Start").isEnabled());
        click(find(dialog, "&Add files…"));
        answerFileDialog(inputs[0]);
        dropFiles(dialog, inputs + QStringList{app.file("unwanted.tif")});
        auto& list = find<QListWidget>(dialog);
        QCOMPARE(list.count(), 4);
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualItemRect(list.item(3)).center());
        click(find(dialog, "&Remove"));
        const int batch = start(dialog);
        QVERIFY2(textIn(jobRow(app, batch)).contains("2 written, 1 failed"), qPrintable(textIn(app.window)));
        QCOMPARE(differenceFromScipy(inputs[0], app.file("results/a.tif"), {"median=1,3,3"}), "");
        QCOMPARE(differenceFromScipy(inputs[2], app.file("results/c 細胞.tif"), {"median=1,3,3"}), "");

        click(find(jobRow(app, batch), "Files…"));
        auto& outcomes = find<QTreeWidget>(app.window, "Outcomes");
        QCOMPARE(outcomes.topLevelItem(0)->text(1), "Written");
        QCOMPARE(outcomes.topLevelItem(1)->text(1), "Failed");
        QVERIFY(outcomes.topLevelItem(1)->text(2).contains("<b>broken.tif"));
        click(find(*outcomes.window(), "Close"));

        dropFiles(app.window, inputs);
        click(find(find(app.window, "messageBar"), "Batch…"));
        QVERIFY(textIn(jobRow(app, start(topDialog()))).contains("2 skipped, 1 failed"));
    }

    void runsABatchOfTablesOverEverySeries() {
        Driver app;
        QVERIFY(QDir().mkdir(app.file("wells")));
        app.show(speckleStack({.space = {1, 20, 31}}));
        for (const char* name : {"pos0_z0", "pos0_z1", "pos1_z0", "pos1_z1"}) {
            app.exportTo(app.file("wells/") + name + ".tif");
        }
        app.addStep("statistics");
        QDialog& dialog = openDialog(app, "Batch…");
        dropFiles(dialog, {app.file("wells")});
        click(find(dialog, "Start"));
        finishExports(app);
        QCOMPARE(QDir(app.file("results")).entryList(QDir::Files),
                 QStringList({"all-stacks.csv", "wells.csv", "wells_series1.csv"}));
        click(find(jobRow(app, app.workspace.exporter.jobs().back().id), "Files…"));
        auto& outcomes = find<QTreeWidget>(app.window, "Outcomes");
        QCOMPARE(outcomes.topLevelItemCount(), 2);
        QCOMPARE(outcomes.topLevelItem(1)->text(0), "wells, series 1");
        QCOMPARE(outcomes.topLevelItem(1)->text(1), "Written");
    }

    void saysWhatItCanWriteInsteadOfAddingAnExtension() {
        Driver app;
        app.show(speckleStack());
        const auto refuses = [&](const QString& name, const QString& advice) {
            QDialog& dialog = openDialog(app, "Export…");
            fill(find(dialog, "File"), app.file(name));
            QVERIFY2(textIn(dialog).contains(advice), qPrintable(textIn(dialog)));
            QVERIFY(!find(dialog, "Export").isEnabled());
            dialog.reject();
        };
        refuses("talk.mp4", ".ome.tif");
        app.exportTo(app.file("step 0.5um"));
        app.addStep("statistics");
        app.settle();
        refuses("labels.tif", "end the name in .csv");
        QCOMPARE(app.filesWritten(), QStringList{"step 0.5um.tif"});
    }

    void asksBeforeItDiscardsUnfinishedWork() {
        Driver app;
        const std::filesystem::path store = toPath(app.file("a.ome.zarr"));
        const Graph other(app.workspace.registry, {}, speckleStack({.t = 2, .space = {3, 8, 9}}));
        exportResult(nullptr, other.result(), {.path = store, .part = Part{1, 2}});
        app.show(speckleStack());
        QDialog& dialog = openDialog(app, "Export…");
        fill(find(dialog, "File"), toText(store));
        click(find(dialog, "Export"));
        QVERIFY2(textIn(topDialog()).contains("is unfinished"), qPrintable(textIn(topDialog())));
        QVERIFY(app.workspace.exporter.jobs().empty());
        click(find(topDialog(), "Replace"));
        waitUntil([&] { return !app.workspace.exporter.jobs().empty(); });
        finishExports(app);
        QVERIFY(sameBits(readBack(toText(store)), speckleStack()->readAll()));
    }
};

const bool kExportTestAdded = addSuite<ExportTest>("export");

}  // namespace voxkiln

#include "export_test.moc"
