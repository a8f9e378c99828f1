// What the user is told, and keeps, when something goes wrong under the open window.

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QLabel>
#include <QScopeGuard>
#include <QTableView>
#include <QTreeWidget>

#include "core/base/files.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/support/app_terms.h"
#include "gui/view/slice_view.h"
#include "tests/gui/dialog_driver.h"

namespace voxkiln {

class FaultsTest : public QObject {
    Q_OBJECT

private slots:
    void quittingOffersToSave() {
        Driver app;
        app.show(speckleStack());
        app.exportTo(app.file("in.tif"));
        app.open(app.file("in.tif"));
        app.addStep("median");
        QVERIFY(!app.window.close());
        click(find(topDialog(), "Save Project"));
        waitUntil([] { return qobject_cast<QFileDialog*>(QApplication::activeModalWidget()) != nullptr; });
        answerFileDialog(app.file("work.voxkiln"));
        waitUntil([&] { return !app.window.isVisible(); });
        QCOMPARE(loadProject(app.workspace.registry, toPath(app.file("work.voxkiln"))).pipeline.steps.size(),
                 std::size_t{1});
    }

    void aStepThatFailsCannotBeExported() {
        Driver app;
        app.show(std::make_shared<FormulaSource>(
            Shape{.space = {9, 48, 60}}, Spacing{1, 1, 1},
            [](Frame, std::int64_t, std::int64_t, std::int64_t) { return 7; }));
        app.addStep("bead_psf");
        app.settle();
        QVERIFY(!app.workspace.document.problem() && !app.workspace.previewer.problem().empty());
        QVERIFY(!app.action("Export…").isEnabled());
        app.workspace.editor.remove(0);
        app.settle();
        QVERIFY(app.action("Export…").isEnabled());
    }

    void anotherTableStartsUnsorted() {
        Driver app;
        app.show(speckleStack());
        app.addStep("histogram");
        app.settle();
        auto& table = find<QTableView>(app.window);
        table.sortByColumn(3, Qt::DescendingOrder);
        app.workspace.document.setPipeline({{parseStep(app.workspace.registry, "statistics")}});
        app.settle();
        QCOMPARE(table.horizontalHeader()->sortIndicatorSection(), -1);
    }

    void aStackThatShrinksWhileOpenIsNamedAndCostsNoWork() {
        Driver app;
        const QString stack = app.file("shrinking.tif");
        app.workspace.display.setOption(&ViewOptions::filling, Filling::XY);
        app.show(speckleStack({.t = 2, .space = {9, 48, 60}}));
        app.exportTo(stack);
        app.open(stack);
        type(find(app.addStep("subtract"), "other"), "12");
        app.exportTo(app.file("result.tif"));
        app.settle();
        const std::string result = readSmallFile(toPath(app.file("result.tif")), 1 << 20);
        const Pipeline steps = app.workspace.document.pipeline();

        QVERIFY(QFile::copy(stack, app.file("whole.tif")) &&
                QFile::resize(stack, QFileInfo(stack).size() / 2));
        app.press({"PgDown"}, &app.sliceView());
        app.settle();
        const QString overThePicture = app.sliceView().notices().join(' ');
        QVERIFY2(overThePicture.contains("Cannot show this") && overThePicture.contains("shrinking.tif"),
                 qPrintable(overThePicture));
        QVERIFY(!app.workspace.pictures.hasSlice() && !app.workspace.previewer.preview());
        QVERIFY2(find<QLabel>(app.window, "previewStatus").text().contains("shrinking.tif"),
                 qPrintable(textIn(app.window)));

        const int job = app.workspace.exporter.queueExport(
            {.path = toPath(app.file("result.tif")), .mayReplace = {toPath(app.file("result.tif"))}});
        finishExports(app);
        QVERIFY2(textIn(jobRow(app, job)).startsWith("Could not export") &&
                     textIn(jobRow(app, job)).contains("shrinking.tif"),
                 qPrintable(textIn(jobRow(app, job))));
        QVERIFY(readSmallFile(toPath(app.file("result.tif")), 1 << 20) == result);
        QCOMPARE(app.filesWritten(), (QStringList{"result.tif", "shrinking.tif", "whole.tif"}));

        app.runFileCommand("Save Project", app.file("work.voxkiln"));
        QVERIFY(loadProject(app.workspace.registry, toPath(app.file("work.voxkiln"))).pipeline == steps);
        app.open(app.file("whole.tif"));
        const auto [z, y, x] = app.preview().box.space.begin();
        QCOMPARE(app.preview().volume.at({}, {}), FormulaSource::speckle({}, z, y, x) - 12);
    }

    void aProjectThatCannotBeSavedStaysUnsaved_data() {
        QTest::addColumn<QString>("fault");
        for (const char* fault :
             {"vanished", "a file in the folder's place", "a folder in the file's place", "read-only"}) {
            QTest::newRow(fault) << fault;
        }
    }

    void aProjectThatCannotBeSavedStaysUnsaved() {
        QFETCH(const QString, fault);
        Driver app;
        const Registry& registry = app.workspace.registry;
        const QString folder = app.file("study");
        const QString project = folder + "/work.voxkiln";
        app.workspace.livePreview.setEnabled(false);
        app.workspace.display.setOption(&ViewOptions::filling, Filling::XY);
        app.show(speckleStack());
        QVERIFY(QDir().mkdir(folder));
        app.addStep("median");
        app.runFileCommand("Save Project", project);
        const Pipeline saved = app.workspace.document.pipeline();
        app.addStep("gaussian");

        const QFile::Permissions usual = QFile::permissions(folder);
        const auto unlock = qScopeGuard([&] { QFile::setPermissions(folder, usual); });
        if (fault == "read-only") {
            QVERIFY(QFile::setPermissions(folder, QFile::ReadOwner | QFile::ExeOwner));
            if (QDir().mkdir(folder + "/probe")) {
                QSKIP("permissions do not hold for this user");
            }
        } else {
            QVERIFY(QDir().rename(folder, app.file("moved")));
            QVERIFY(fault != "a file in the folder's place" || QFile(folder).open(QIODevice::WriteOnly));
            QVERIFY(fault != "a folder in the file's place" || QDir().mkpath(project + "/inside"));
        }
        app.press({"Ctrl+S"});
        QVERIFY2(app.message().startsWith("Could not save the project") && app.message().contains("study"),
                 qPrintable(app.message()));
        QVERIFY(app.workspace.projects.isModified() && app.window.windowTitle().contains("•"));
        QVERIFY(loadProject(registry, toPath(fault == "read-only" ? project : app.file("moved/work.voxkiln")))
                    .pipeline == saved);
        QCOMPARE(QDir(folder).entryList({"*work*"}, QDir::Files | QDir::Hidden).size(),
                 fault == "read-only" ? 1 : 0);

        click(find(find(app.window, "messageBar"), "Save As…"));
        answerFileDialog(app.file("rescued.voxkiln"));
        QVERIFY(loadProject(registry, toPath(app.file("rescued.voxkiln"))).pipeline ==
                app.workspace.document.pipeline());
    }

    void planesWithAGapAreOpenedOnlyOnRequest() {
        Driver app;
        QVERIFY(QDir().mkdir(app.file("planes")));
        app.show(speckleStack({.space = {1, 20, 31}}));
        for (const char* name : {"z0", "z1", "z3"}) {
            app.exportTo(app.file("planes/") + name + ".tif");
        }
        Document& document = app.workspace.document;
        document.open(toPath(app.file("planes")));
        waitUntil([&] { return !document.isOpening(); });
        QVERIFY2(textIn(app.window).contains("'z2.tif' is missing"), qPrintable(textIn(app.window)));
        click(find(app.window, "Allow and Open"));
        waitUntil([&] { return !document.isOpening(); });
        QCOMPARE(document.source()->info().shape.space[kZ], 3);
    }

    void filesOutsideTheFolderAreOpenedOnlyOnRequest() {
#ifndef VOXKILN_ITK
        QSKIP("it needs a detached NRRD header, and so ITK");
#endif
        Driver app;
        app.workspace.display.setOption(&ViewOptions::filling, Filling::XY);
        QVERIFY(QDir().mkdir(app.file("inner")));
        writeFileAtomically(toPath(app.file("voxels.raw")), std::string(24, 'A'));
        writeFileAtomically(toPath(app.file("inner/a.nhdr")),
                            "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 4 3 2\nencoding: raw\n"
                            "data file: ../voxels.raw\n");
        Document& document = app.workspace.document;
        const auto allow = [&] {
            waitUntil([&] { return !document.isOpening(); });
            QVERIFY2(textIn(app.window).contains("outside its folder"), qPrintable(textIn(app.window)));
            QVERIFY(document.path() != toPath(app.file("inner/a.nhdr")));
            click(find(app.window, "Allow and Open"));
            waitUntil([&] { return !document.isOpening(); });
            app.settle();
        };
        document.open(toPath(app.file("inner/a.nhdr")));
        allow();
        type(find(app.addStep("subtract"), "other"), "5");
        app.settle();
        QCOMPARE(app.preview().volume.at({}, {}), 'A' - 5);
        app.runMenuCommand("Copy as Command Line");
        QVERIFY(QGuiApplication::clipboard()->text().contains(" --allow-outside-files"));

        // A project asks again.
        app.runFileCommand("Save Project", app.file("work.voxkiln"));
        app.show(speckleStack());
        document.setPipeline({});
        app.runFileCommand("Open Project…", app.file("work.voxkiln"));
        allow();
        QCOMPARE(app.preview().volume.at({}, {}), 'A' - 5);
    }

    void messagesNameControlsAndNotFlags() {
        Driver app;
        app.workspace.display.setOption(&ViewOptions::filling, Filling::XY);
        app.show(speckleStack({.space = {9, 48, 60}}, {}));
        const QWidget& deskew = app.addStep("deskew");
        QVERIFY2(textIn(deskew).contains("set the voxel size in File > Stack Properties") &&
                     !textIn(deskew).contains("--"),
                 qPrintable(textIn(deskew)));
        click(find(deskew, "Remove"));

        QVERIFY(QDir().mkdir(app.file("results")));
        app.exportTo(app.file("a.tif"));
        writeFileAtomically(toPath(app.file("results/a.tif")), "another's file");
        dropFiles(openDialog(app, "Batch…"), {app.file("a.tif")});
        click(find(topDialog(), "Start"));
        finishExports(app);
        click(find(app.window, "Files…"));
        const QString details = find<QTreeWidget>(app.window).topLevelItem(0)->text(2);
        QVERIFY2(details.contains("tick “Replace other files of the same name”"), qPrintable(details));

        const Operation& objects = app.workspace.registry.get("filter_objects");
        const auto label = [&](const char* key) { return "“" + objects.findParameter(key)->label + "”"; };
        QCOMPARE(
            withSettingLabels("min_size= is above max_size=, so set units=um", objects),
            label("min_size") + " is above " + label("max_size") + ", so set " + label("units") + " = um");
        QCOMPARE(
            withSettingLabels(
                inAppTerms(OutOfMemory("the stack's 'a --axes units=1.tif' needs more", Remedy::RaiseMemory)),
                objects),
            "the stack's 'a --axes units=1.tif' needs more; raise the memory budget in File > Preferences");
    }
};

const bool kFaultsTestAdded = addSuite<FaultsTest>("faults");

}  // namespace voxkiln

#include "faults_test.moc"
