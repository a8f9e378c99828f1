// Work that leaves the window and comes back: projects, recovery, exports' records and command lines.

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QJsonObject>
#include <QLineEdit>
#include <QMessageBox>
#include <QProcess>

#include "core/base/files.h"
#include "gui/commands/pipeline_commands.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/jobs/shell_command.h"
#include "tests/gui/driver.h"
#include "tests/gui/formula_source.h"

namespace voxkiln {
namespace {

constexpr const char* kCrashFolder = "VOXKILN_TEST_CRASH_FOLDER";

Volume voxelsOf(const QString& file) {
    return openSource(toPath(file))->readAll();
}

void offerRecovery(Driver& app) {
    for (QObject* child : app.window.children()) {
        if (auto* commands = dynamic_cast<PipelineCommands*>(child)) {
            commands->offerRecovery();
        }
    }
}

bool isAsking() {
    return QApplication::activeModalWidget() != nullptr;
}

void waitForCopy(const Workspace& workspace) {
    waitUntil([&] { return !workspace.recovery.busy(); });
}

/// For a process of its own: it works, waits until the work has been copied, and dies.
[[noreturn]] void workAndCrash(const QDir& folder) {
    Workspace workspace(toPath(folder.filePath("preferences.json")));
    workspace.livePreview.setEnabled(false);
    workspace.document.open(toPath(folder.filePath("stack.tif")));
    waitUntil([&] { return !workspace.document.isOpening(); });
    workspace.document.setCrop(Box3::at({1, 2, 3}, {4, 5, 6}));
    workspace.document.setPipeline({{parseStep(workspace.registry, "subtract other=12"),
                                     {.operation = "gaussian", .settings = {{"sigma", "half typed"}}},
                                     {.operation = "custom", .enabled = false}}});
    waitForCopy(workspace);
    std::_Exit(0);
}

}  // namespace

class ProjectTest : public QObject {
    Q_OBJECT

private slots:
    void reopensAProjectAfterItsFolderHasMoved() {
        Driver app;
        const Document& document = app.workspace.document;
        QVERIFY(QDir(app.file("")).mkpath("Größe 1/dark"));
        app.show(speckleStack({.c = 2, .space = {9, 48, 60}}, {}));
        app.exportTo(app.file("Größe 1/stack.tif"));
        app.show(speckleStack({.space = {9, 48, 60}}, {}));
        app.exportTo(app.file("Größe 1/dark/frame.tif"));
        app.workspace.document.open(toPath(app.file("Größe 1/stack.tif")), {.spacing = Spacing{2, 0.5, 0.5}});
        app.settle();
        type(find(app.addStep("subtract"), "other"), app.file("Größe 1/dark/frame.tif"));
        app.workspace.document.setCrop(Box3::at({1, 2, 3}, {4, 5, 6}));
        app.workspace.display.setFrame({0, 1});
        app.workspace.display.setSlice(2);
        app.settle();
        const QJsonObject display = app.workspace.display.save();
        app.runFileCommand("Save Project", app.file("Größe 1/work"));
        QVERIFY(!app.workspace.projects.hasUnsavedWork());
        QVERIFY(QDir(app.file("")).rename("Größe 1", "moved"));

        Driver next;
        next.drop(app.file("moved/work.voxkiln"));
        QCOMPARE(next.message(), "");
        QVERIFY(next.workspace.document.crop() == document.crop());
        QVERIFY(next.workspace.document.source()->info().spacing == (Spacing{2, 0.5, 0.5}));
        QCOMPARE(next.workspace.display.save(), display);
        QCOMPARE(next.preview().volume.at({}, {0, 0, 0}),
                 FormulaSource::speckle({0, 1}, 1, 2, 3) - FormulaSource::speckle({}, 1, 2, 3));
        QVERIFY(!next.workspace.projects.hasUnsavedWork() && !next.action("undo").isEnabled());

        // Ctrl+S saves in place, but never the next stack's work over this one's.
        next.workspace.document.setCrop(Box3::of({2, 2, 2}));
        QVERIFY(next.workspace.projects.isModified());
        next.press({"Ctrl+S"});
        QVERIFY(loadProject(next.workspace.registry, toPath(app.file("moved/work.voxkiln"))).crop ==
                Box3::of({2, 2, 2}));
        next.drop(app.file("moved/dark/frame.tif"));
        next.press({"Ctrl+S"});
        QVERIFY(isAsking());
    }

    void aProjectThatCannotBeUsedChangesNothing() {
        Driver app;
        app.show(speckleStack());
        click(find(app.window, "preview"));
        app.exportTo(app.file("renamed.tif"));
        type(find(app.addStep("gaussian"), "sigma"), "-1");
        app.runFileCommand("Save Project", app.file("bad"));
        QVERIFY2(app.message().contains("mend step 1") && !QFile::exists(app.file("bad.voxkiln")),
                 qPrintable(app.message()));
        const Pipeline steps = app.workspace.document.pipeline();
        const auto dropProject = [&](const std::string& fields) {
            writeFileAtomically(toPath(app.file("p.voxkiln")),
                                R"({"format": "voxkiln-project", )" + fields + "}");
            app.drop(app.file("p.voxkiln"));
        };

        dropProject(R"("version": 3)");
        QVERIFY(app.message().contains("newer Voxkiln"));
        dropProject(R"("version": 1, "sorce": {})");
        QVERIFY(app.message().contains("'sorce'"));
        dropProject(R"("version": 1, "source": {"file": "renamed.tif", "series": 3})");
        click(find(app.window, "Replace"));
        app.settle();
        QVERIFY(app.message().startsWith("Could not open"));
        QVERIFY(app.workspace.document.pipeline() == steps && app.workspace.projects.path().empty());

        dropProject(R"("version": 1, "source": {"file": "gone.tif"}, "display": {"colur": 1})");
        click(find(app.window, "Replace"));
        click(find(app.window, "Find It…"));
        auto& chooser = find<QFileDialog>(app.window);
        find<QLineEdit>(chooser, "fileNameEdit").setText(app.file("renamed.tif"));
        static_cast<QDialog&>(chooser).accept();
        app.settle();
        QCOMPARE(app.workspace.document.name(), "renamed.tif");
        QVERIFY(app.workspace.projects.isModified());
        QVERIFY2(app.message().contains("colur"), qPrintable(app.message()));
    }

    void offersTheStepsOfAnExportAndAsksAboutCode() {
        Driver app;
        const Document& document = app.workspace.document;
        app.show(speckleStack());
        click(find(app.window, "preview"));
        app.exportTo(app.file("plain.tif"));
        app.open(app.file("plain.tif"));
        QVERIFY(!textIn(app.window).contains("records the steps"));
        type(find(app.addStep("subtract"), "other"), "12");
        click(find(app.addStep("custom"), "enabled"));
        const Pipeline steps = document.pipeline();
        app.exportTo(app.file("result.tif"));
        app.runFileCommand("Save Project", app.file("code"));

        const std::vector<std::function<void()>> ways{
            [&] { app.runFileCommand("Open Project…", app.file("code.voxkiln")); },
            [&] {
                app.open(app.file("result.tif"));
                click(find(app.window, "Load its steps"));
            },
            [&] { app.runFileCommand("Open Pipeline…", app.file("code.voxkiln")); },
            [&] { app.runFileCommand("Open Pipeline…", app.file("result.tif")); }};
        for (const auto& load : ways) {
            app.workspace.document.openSample();
            app.settle();
            app.workspace.document.setPipeline({});
            load();
            waitUntil(
                [] { return qobject_cast<QMessageBox*>(QApplication::activeModalWidget()) != nullptr; });
            app.settle();
            QVERIFY(document.pipeline().steps.empty());
            click(find(app.window, "Run It"));
            app.settle();
            QVERIFY(document.pipeline() == steps);
        }
        app.runFileCommand("Open Pipeline…", app.file("plain.tif"));
        waitUntil([&] { return app.message().startsWith("Could not open the pipeline"); });
    }

    void offersWorkBackAfterACrash() {
        if (qEnvironmentVariableIsSet(kCrashFolder)) {
            workAndCrash(qEnvironmentVariable(kCrashFolder));
        }
        Driver app;
        const Document& document = app.workspace.document;
        const auto copies = [&] { return QDir(app.file("unsaved")).entryList({"*.voxkiln"}).size(); };
        app.show(speckleStack());
        app.exportTo(app.file("stack.tif"));
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert(kCrashFolder, app.file(""));
        QProcess doomed;
        doomed.setProcessEnvironment(environment);
        doomed.start(QCoreApplication::applicationFilePath(), {"project", QTest::currentTestFunction()});
        QVERIFY(doomed.waitForFinished(-1));
        QCOMPARE(copies(), 1);

        offerRecovery(app);
        click(find(app.window, "Ask Next Time"));
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        offerRecovery(app);
        QVERIFY(textIn(find<QMessageBox>(app.window)).contains("“stack.tif”: Subtract, Gaussian blur"));
        {
            const Workspace another(toPath(app.file("preferences.json")));
            QVERIFY(!another.recovery.claimAbandoned());
        }
        click(find(app.window, "Restore"));
        QVERIFY(document.pipeline().steps.empty());
        click(find(app.window, "Run It"));
        app.settle();
        QVERIFY(document.crop() == Box3::at({1, 2, 3}, {4, 5, 6}) && app.workspace.projects.hasUnsavedWork());
        QCOMPARE(document.pipeline().steps.at(1).settings.at("sigma"), "half typed");
        QCOMPARE(app.preview().volume.at({}, {0, 0, 0}), FormulaSource::speckle({}, 1, 2, 3) - 12);

        // The copy is now this app's own, and goes once the work is saved.
        waitForCopy(app.workspace);
        QCOMPARE(copies(), 1);
        {
            Workspace another(toPath(app.file("preferences.json")));
            QVERIFY(!another.recovery.claimAbandoned());
            another.document.setPipeline({{{.operation = "median"}}});
            waitForCopy(another);
            QCOMPARE(copies(), 2);
            offerRecovery(app);
            QVERIFY(!isAsking());
        }
        QCOMPARE(copies(), 1);
        app.runFileCommand("Save Project", app.file("saved"));
        waitForCopy(app.workspace);
        QCOMPARE(QDir(app.file("unsaved")).entryList(QDir::Files | QDir::Hidden), QStringList());

        writeFileAtomically(toPath(app.file("unsaved/torn.voxkiln")), "{");
        offerRecovery(app);
        click(find(app.window, "Discard"));
        QCOMPARE(copies(), 0);
    }

    void theCopiedCommandGivesTheSameVoxels() {
        if (!QFile::exists("/bin/sh")) {
            QSKIP("there is no POSIX shell");
        }
        Driver app;
        const QString name = "it's $HOME; `x` (5µm) *";
        app.show(speckleStack({.c = 2, .space = {9, 48, 60}}, {}));
        click(find(app.window, "preview"));
        app.exportTo(app.file("input.tif"));
        QVERIFY(QFile::copy(app.file("input.tif"), app.file(name + ".tif")) &&
                QFile::copy(app.file("input.tif"), app.file("dark \"2\".tif")));
        app.workspace.document.open(toPath(app.file(name + ".tif")), {.spacing = Spacing{2, 0.5, 0.5}});
        app.settle();
        const Registry& registry = app.workspace.registry;
        Pipeline steps;
        for (const char* text : {"gaussian id=soft sigma=0.7um sigma@1=0.4um", "median id=off",
                                 "subtract other=3", "subtract other=off", "subtract other=0"}) {
            steps.steps.push_back(parseStep(registry, text));
        }
        steps.steps[1].enabled = false;
        steps.steps[2].input = "source";
        steps.steps[4].settings["other"] = app.file("dark \"2\".tif").toStdString();
        app.workspace.document.setPipeline(steps);
        app.settle();
        app.exportTo(app.file("expected.tif"));
        app.runMenuCommand("Copy as Command Line");
        QCOMPARE(runInShell(QApplication::clipboard()->text(), app.file("")), "");
        QVERIFY(sameBits(voxelsOf(app.file(name + "-result.ome.tif")), voxelsOf(app.file("expected.tif"))));

        for (const char* start : {"Open Sample", "new gaussian_noise"}) {
            app.workspace.document.setPipeline({});
            app.runMenuCommand(start);
            app.settle();
            type(find(app.addStep("subtract"), "other"), "5");
            const Document& document = app.workspace.document;
            const QString output = app.file(QString(start) + ".ome.tif");
            const std::string command =
                shellCommand(registry, document.stack(), document.pipeline(), {toPath(output)}, Shell::Posix);
            QCOMPARE(runInShell(QString::fromStdString(command), app.file("")), "");
            app.exportTo(output + ".tif");
            QVERIFY(sameBits(voxelsOf(output), voxelsOf(output + ".tif")));
        }
    }

    void quotesAnyTextForBothShells() {
        for (const char* text :
             {"", "a b", "'", "\\'\"", "$(echo x) `y` $Z", "~", "*", "a\nb", "#!;&|<>{a,b}"}) {
            if (QFile::exists("/bin/sh")) {
                QCOMPARE(
                    runInShell(QString::fromStdString("printf '[%s]' " + quoteForShell(text, Shell::Posix)),
                               "/"),
                    QString("[%1]").arg(text));
            }
        }
        // Without the carets, which cmd.exe takes off, these are what Python's subprocess.list2cmdline gives.
        const auto quoted = [](const char* text) { return quoteForShell(text, Shell::CommandPrompt); };
        QCOMPARE(quoted(R"(C:\my data\)"), R"("C:\my data\\")");
        QCOMPARE(quoted("a & b"), R"("a & b")");
        QCOMPARE(quoted("100%PATH% (2)"), R"(^"100^%PATH^% ^(2^)^")");
        QCOMPARE(quoted(R"(formula="a > 1 & b\")"), R"(^"formula=\^"a ^> 1 ^& b\\\^"^")");
        const auto refuses = [](const std::function<void()>& attempt) {
            try {
                attempt();
            } catch (const UsageError& error) {
                return QString(error.what()).contains("use --pipeline");
            }
            return false;
        };
        QVERIFY(refuses([&] { quoted("a\nb"); }));
        const Pipeline bothQuotes{{{.operation = "subtract", .settings = {{"other", "/it's \"a\" b.tif"}}}}};
        QVERIFY(refuses([&] {
            shellCommand(Registry::builtIn(), {StackReference::Kind::File, "/a.tif"}, bothQuotes, {"/b.tif"},
                         Shell::Posix);
        }));
    }
};

const bool kProjectTestAdded = addSuite<ProjectTest>("project");

}  // namespace voxkiln

#include "project_test.moc"
