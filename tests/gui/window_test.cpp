// The empty window, preferences, themes, and what is remembered between runs.

#include <QComboBox>
#include <QDesktopServices>
#include <QDirIterator>
#include <QMenuBar>
#include <QPushButton>
#include <QScopeGuard>
#include <QSplitter>

#include "core/base/files.h"
#include "core/device/program_folder.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/panels/widgets.h"
#include "gui/view/slice_view.h"
#include "tests/gui/dialog_driver.h"

namespace voxkiln {
namespace {

/// The darkest and the brightest pixel, and the commonest, which is the background.
struct Greys {
    int darkest = 255;
    int brightest = 0;
    int commonest = 0;
};

Greys greysOf(const QWidget& widget) {
    const QRect place(widget.mapTo(widget.window(), QPoint()), widget.size());
    const QImage pixels = widget.window()->grab(place).toImage();
    std::array<int, 256> counts{};
    Greys greys;
    for (int y = 0; y < pixels.height(); ++y) {
        for (int x = 0; x < pixels.width(); ++x) {
            const int grey = qGray(pixels.pixel(x, y));
            greys.darkest = std::min(greys.darkest, grey);
            greys.brightest = std::max(greys.brightest, grey);
            ++counts.at(grey);
        }
    }
    greys.commonest = static_cast<int>(std::ranges::max_element(counts) - counts.begin());
    return greys;
}

void setPreference(Driver& app, const QString& name, const QString& item) {
    QDialog& dialog = openDialog(app, "Preferences…");
    choose(find(dialog, name), item);
    click(find(dialog, "OK"));
    app.settle();
}

}  // namespace

class WindowTest : public QObject {
    Q_OBJECT

    QString browsed_;

public slots:
    void browse(const QUrl& page) { browsed_ = page.toLocalFile(); }

private slots:
    void sideViewsShowTheWholeDepthAlsoUnderABanner() {
        Driver app;
        const Shape shape{.space = {37, 118, 132}};
        app.show(speckleStack(shape, {4, 0.83, 0.83}));
        for (const bool hasBanner : {false, true}) {
            if (hasBanner) {
                app.exportTo(app.file("stack.tif"));
                app.settle();
            }
            for (const SliceView* view : app.window.findChildren<SliceView*>()) {
                for (const double side : {0.0, 1.0}) {
                    const QPointF corner =
                        view->positionOf(Viewport::pointIn(Box3::of(shape.space), {side, side, side}));
                    QVERIFY2(QRectF(view->rect()).contains(corner), qPrintable(view->accessibleName()));
                }
            }
        }
    }

    void keepsItsHeightUnderBannersAProfileAndAPlot() {
        Driver app;
        app.window.resize(1200, 640);
        app.show(speckleStack({.space = {9, 48, 60}}, {1, 0.5, 0.5}));
        app.addStep("statistics");
        app.settle();
        click(find(app.window, "Plot"));
        app.runMenuCommand("Line Profile");
        const SliceView& view = app.sliceView();
        app.drag(view, view.positionOf({4, 10, 10}), view.positionOf({4, 30, 50}));
        app.exportTo(app.file("table.csv"));
        app.runFileCommand("Save Project As…", app.file("study.voxkiln"));
        app.settle();
        QVERIFY(find(app.window, "Profile plot").height() > 0 && !app.message().isEmpty());
        QVERIFY(app.window.minimumSizeHint().height() <= 640);
        QCOMPARE(app.window.height(), 640);
    }

    void remembersRecentFilesAndItsLayout() {
        const QTemporaryDir folder;
        const QString preferences = folder.filePath("preferences.json");
        const QString older = folder.filePath("R&D, <b>細胞.tif");
        const QString newer = folder.filePath("newer.tif");
        int panelWidth = 0;
        {
            Driver app(preferences);
            QVERIFY(textIn(app.window).contains("Drop a stack here") &&
                    textIn(app.window).contains("Ctrl+O"));
            QVERIFY(!textIn(app.window).contains("Recent") && !app.action("Open Recent").isEnabled());
            app.show(speckleStack());
            app.exportTo(older);
            app.exportTo(newer);
            for (const QString& file : {newer, older, newer}) {
                app.drop(file);
            }
            const auto& workbench = find<QSplitter>(app.window, "workbench");
            const int before = workbench.sizes().front();
            const QPointF grip = QRectF(workbench.handle(1)->geometry()).center();
            app.drag(workbench, grip, grip + QPointF(60, 0));
            panelWidth = workbench.sizes().front();
            QVERIFY(panelWidth > before + 40);
            app.window.resize(1210, 700);
            QVERIFY(app.window.close());
        }
        {
            Workspace workspace(toPath(preferences));
            QCOMPARE(MainWindow(workspace).size(), QSize(1210, 700));
        }
        Driver app(preferences);
        const QList<QPushButton*> links = find(app.window, "recentFiles").findChildren<QPushButton*>();
        QCOMPARE(links.size(), 2);
        QCOMPARE(links.front()->text(), "newer.tif");
        click(*links.back());
        app.settle();
        QVERIFY(app.workspace.document.path() == toPath(older));
        QCOMPARE(find<QSplitter>(app.window, "workbench").sizes().front(), panelWidth);

        QVERIFY(QFile::remove(newer));
        app.runMenuCommand(QDir::toNativeSeparators(newer));
        app.settle();
        QVERIFY(app.message().startsWith("Could not open") && app.workspace.document.path() == toPath(older));
        app.runMenuCommand("Clear the List");
        QVERIFY(!app.action("Open Recent").isEnabled());
    }

    void namesAProjectInTheTitleAndAmongTheRecentFiles() {
        Driver app;
        app.runMenuCommand("Open Sample");
        app.settle();
        app.runFileCommand("Save Project", app.file("work.voxkiln"));
        QCOMPARE(app.window.windowTitle(), "work.voxkiln – Sample – Voxkiln");
        app.addStep("median");
        QCOMPARE(app.window.windowTitle(), "work.voxkiln • – Sample – Voxkiln");
        QVERIFY(app.action(QDir::toNativeSeparators(app.file("work.voxkiln"))).isEnabled());
    }

    void switchesThemeAtOnceAndKeepsIt() {
        const QTemporaryDir folder;
        const QString preferences = folder.filePath("preferences.json");
        const auto expectTheme = [](const Driver& app, const QWidget& card, bool light) {
            for (const QWidget* part : std::initializer_list<const QWidget*>{
                     app.window.menuBar(), &card, &find<QLineEdit>(card), &find(card, "Remove")}) {
                const Greys greys = greysOf(*part);
                QVERIFY2(light ? greys.commonest > 200 && greys.darkest < 90
                               : greys.commonest < 70 && greys.brightest > 170,
                         part->metaObject()->className());
            }
        };
        {
            Driver app(preferences);
            app.show(speckleStack());
            const QWidget& card = app.addStep("median");
            app.settle();
            expectTheme(app, card, false);
            for (const bool light : {true, false, true}) {
                setPreference(app, "Theme", light ? "Light" : "Dark");
                expectTheme(app, card, light);
            }
        }
        {
            const Driver another;
            QVERIFY(greysOf(another.window).commonest < 70);
        }
        const Driver app(preferences);
        QVERIFY(greysOf(app.window).commonest > 200);
    }

    void drawsEveryIconSharplyAtAnyScale() {
        int icons = 0;
        for (QDirIterator file(":/icons", {"*.png"}); file.hasNext(); ++icons) {
            const QString name = QFileInfo(file.next()).baseName();
            const QImage pixels = themedIcon(name).pixmap({16, 16}, 3.0).toImage();
            QCOMPARE(pixels.size(), QSize(48, 48));
            int solid = 0;
            int blurred = 0;
            for (int at = 0; at < 48 * 48; ++at) {
                const int alpha = qAlpha(pixels.pixel(at % 48, at / 48));
                solid += alpha > 230 ? 1 : 0;
                blurred += alpha > 25 && alpha <= 230 ? 1 : 0;
            }
            QVERIFY2(solid > blurred, qPrintable(name));
        }
        QVERIFY(icons > 15);
    }

    void appliesAndSavesThePreferences() {
        Driver app;
        app.show(speckleStack());
        app.addStep("median");
        app.settle();
        const Volume before = app.preview().volume;
        app.press({"Ctrl+,"});
        QDialog& dialog = topDialog();
        choose(find(dialog, "FFT back end"), "clFFT");
        choose(find(dialog, "Mouse wheel"), "Zooms");
        fill(find(dialog, "Step cache"), "0");
        for (const char* wrong : {"plenty", "4", "-1G"}) {
            fill(find(dialog, "Memory budget"), wrong);
            click(find(dialog, "OK"));
            QVERIFY2(
                textIn(dialog).contains("must be a size") && app.workspace.preferences.get() == Preferences{},
                wrong);
        }
        fill(find(dialog, "Memory budget"), "0,5 GiB");
        QTest::keyClick(&dialog, Qt::Key_Return);
        app.settle();
        const Preferences wanted{
            .compute = {.fftLibrary = FftLibrary::ClFft, .memory = 512 << 20, .cachePercent = 0},
            .wheelZooms = true};
        QVERIFY(loadPreferences(app.workspace.preferences.file()) == wanted);
        QVERIFY(app.workspace.display.wheelZooms() && sameBits(app.preview().volume, before));

        // With no cache, a step is computed again when another is added after it.
        app.addStep("maximum");
        app.settle();
        QVERIFY(app.preview().report.stepCosts.contains(app.workspace.document.pipeline().steps.front().id));

        for (const char* answer : {"Cancel", "OK"}) {
            QVERIFY(app.workspace.preferences.get() == wanted);
            click(find(openDialog(app, "Preferences…"), "Restore defaults"));
            click(find(topDialog(), answer));
        }
        QVERIFY(app.workspace.preferences.get() == Preferences{} && !app.workspace.display.wheelZooms());
    }

    void startsWithDamagedPreferencesAndSaysSo() {
        const QTemporaryDir folder;
        writeFileAtomically(toPath(folder.filePath("preferences.json")), R"({"version": 1, "theme": 7})");
        QVERIFY(QDir().mkdir(folder.filePath("window")));
        writeFileAtomically(toPath(folder.filePath("window/state.ini")),
                            "[layout]\nwindow=\xff\nstage=7\n[[[");
        Driver app(folder.filePath("preferences.json"));
        QVERIFY(textIn(find(app.window, "deviceBar")).contains("\"theme\""));
        setPreference(app, "Storage", "Buffers");
        QVERIFY(!textIn(app.window).contains("\"theme\""));
        const std::string kept = readSmallFile(toPath(folder.filePath("preferences.json.old")), 100);
        QVERIFY(kept.ends_with("7}"));
    }

    void clearsCompiledPrograms() {
        Driver app;
        const ScopedVariable cache(
            qEnvironmentVariableIsSet("LOCALAPPDATA") ? "LOCALAPPDATA" : "XDG_CACHE_HOME", app.file("cache"));
        const std::filesystem::path programs = userProgramFolder();
        QVERIFY(toText(programs).startsWith(toText(toPath(app.file("cache")))) &&
                QDir().mkpath(toText(programs)));
        writeFileAtomically(programs / "one", std::string(1024, 'a'));
        writeFileAtomically(programs / "two", std::string(2048, 'b'));
        QDialog& dialog = openDialog(app, "Preferences…");
        QVERIFY2(textIn(dialog).contains("3 KiB on disk"), qPrintable(textIn(dialog)));
        click(find(dialog, "Clear"));
        QVERIFY(std::filesystem::is_empty(programs) && textIn(dialog).contains("none on disk"));
    }

    void helpOpensTheManualAndACardItsPage() {
        if (!QDir(QCoreApplication::applicationDirPath()).exists("../share/doc/voxkiln/manual")) {
            QSKIP("The manual was not built; it needs Sphinx");
        }
        QDesktopServices::setUrlHandler("file", this, "browse");
        const auto restore = qScopeGuard([] { QDesktopServices::unsetUrlHandler("file"); });
        const auto shown = [this] { return readTextFile(browsed_.toStdString(), 1U << 24U); };
        Driver app;
        app.show(speckleStack());
        app.press({"Shift+F1"});
        QVERIFY(shown().find("How-to guides") != std::string::npos);
        click(find<QAbstractButton>(app.addStep("median"), "Read about this step"));
        QVERIFY(shown().find("Before and after median") != std::string::npos);
    }

    void canBeWorkedFromTheKeyboard() {
        Driver app;
        app.show(speckleStack());
        QSet<QKeySequence> taken;
        for (const QAction* action : app.window.findChildren<QAction*>()) {
            for (const QKeySequence& keys : action->shortcuts()) {
                if (action->shortcutContext() == Qt::WindowShortcut) {
                    QVERIFY2(!taken.contains(keys), qPrintable(keys.toString()));
                    taken << keys;
                }
            }
        }
        app.press({"F1"});
        auto& shortcuts = find<QDialog>(app.window);
        QVERIFY(textIn(shortcuts).contains("Export Crop\nCtrl+Shift+E"));
        QTest::keyClick(&shortcuts, Qt::Key_Escape);

        app.press({"Ctrl+E"});
        QDialog& dialog = topDialog();
        QCOMPARE(dialog.focusWidget(), &find(dialog, "File"));
        fill(*dialog.focusWidget(), app.file("typed"));
        app.press({"Alt+O"}, dialog.focusWidget());
        QTest::keyClick(dialog.focusWidget(), Qt::Key_Down);
        QTest::keyClick(&dialog, Qt::Key_Return);
        finishExports(app);
        QCOMPARE(app.filesWritten(), QStringList{"typed.ome.tif"});
    }
};

const bool kWindowTestAdded = addSuite<WindowTest>("window");

}  // namespace voxkiln

#include "window_test.moc"
