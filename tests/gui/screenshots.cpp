// Saves pictures of every view and dialog into the working folder, to be looked at. CTest does not run it.

#include <QMenuBar>

#include <QTabWidget>
#include "core/base/files.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/view/volume_canvas.h"
#include "tests/gui/dialog_driver.h"

namespace voxkiln {
namespace {

void photograph(Driver& app, QWidget& widget, const QString& name) {
    constexpr int kMillisecondsToLayOut = 120;
    waitUntil([&] { return !app.workspace.busy() && !app.workspace.sweep.busy(); });
    app.settle();
    QTest::qWait(kMillisecondsToLayOut);
    if (const auto* canvas = app.window.findChild<VolumeCanvas*>();
        widget.isAncestorOf(canvas) && canvas->isVisible()) {
        app.volumePixels();
    }
    const QString row = QTest::currentDataTag();
    QVERIFY(widget.grab().save((row.isEmpty() ? "" : row + "-") + name + ".png"));
}

void photographDialog(Driver& app, const QString& name) {
    auto& dialog = find<QDialog>(app.window);
    photograph(app, dialog, name);
    dialog.reject();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

}  // namespace

class Screenshots : public QObject {
    Q_OBJECT

private slots:
    /// Those in docs/images.
    void manual() {
        const ScopedVariable home("HOME", "/data");
        Driver app;
        app.window.resize(1280, 760);
        photograph(app, app.window, "welcome");
        app.runMenuCommand("Open Sample");
        app.settle();
        app.addStep("median");
        app.addStep("gaussian");
        photograph(app, app.window, "window");
        choose(find(openDialog(app, "Export…"), "Type"), "uint8");
        photographDialog(app, "export");
        choose(find(openDialog(app, "Parameter Sweep…"), "Second setting"), "1. Median");
        photographDialog(app, "sweep");
        app.workspace.document.setPipeline({});
        app.runMenuCommand("preset count-nuclei");
        app.workspace.document.setCrop(Box3::of(app.workspace.document.source()->info().shape.space));
        app.workspace.display.setOption(&ViewOptions::split, 0.25);
        photograph(app, app.window, "objects");
    }

    /// Those in docs/how-to/aligning.md, whose commands must have run in the working folder.
    void aligning() {
        Driver app;
        Document& document = app.workspace.document;
        app.window.resize(1280, 760);
        bool showsAllViews = true;
        for (const auto& [name, input, step] :
             {std::tuple("drift", "movie", "drift"),
              std::tuple("align-channels", "colours.ome.tif", "align_channels"),
              std::tuple("register", "turned.ome.tif", "register to=cells.tif model=rigid"),
              std::tuple("stitch", "tiles", "stitch")}) {
            document.setPipeline({});
            document.open(std::filesystem::absolute(input));
            app.settle();
            if (std::exchange(showsAllViews, false)) {
                app.runMenuCommand("Only XY");
            }
            document.setCrop(Box3::of(document.source()->info().shape.space));
            app.workspace.display.setFrame({document.source()->info().shape.t - 1, 0});
            document.setPipeline({{parseStep(app.workspace.registry, step)}});
            photograph(app, app.window, name);
        }
    }

    void everything_data() {
        QTest::addColumn<QSize>("size");
        QTest::addColumn<bool>("isLight");
        // What the screens leave beside a title bar and a task bar.
        for (const auto& [name, size] :
             {std::pair("small", QSize(1366, 700)), std::pair("large", QSize(2560, 1370))}) {
            QTest::addRow("%s-dark", name) << size << false;
            QTest::addRow("%s-light", name) << size << true;
        }
    }

    void everything() {
        QFETCH(const QSize, size);
        QFETCH(const bool, isLight);
        const QDir data(qEnvironmentVariable("VOXKILN_TEST_DATA"));
        if (!data.exists("spots_2ch.tif")) {
            QSKIP("VOXKILN_TEST_DATA does not name the folder of real stacks");
        }
        Driver app;
        Document& document = app.workspace.document;
        const auto window = [&](const QString& name) {
            photograph(app, app.window, name);
            QCOMPARE(app.window.size(), size);
        };
        const auto dialog = [&](const QString& command, const QString& name) {
            app.runMenuCommand(command);
            photographDialog(app, name);
        };
        app.workspace.preferences.set({.theme = isLight ? Theme::Light : Theme::Dark});
        app.window.resize(size);
        window("welcome");
        app.open(data.filePath("hyperstack_5d.tif"));
        app.runMenuCommand("preset figure");
        window("figure");
        document.setPipeline({});
        app.runMenuCommand("preset smooth");
        window("split");
        dialog("Export…", "export");
        dialog("Parameter Sweep…", "sweep");
        dialog("Stack Properties…", "properties");
        click(find(openDialog(app, "Stack Properties…"), "split"));
        photograph(app, topDialog(), "pages");
        find<QTabWidget>(topDialog()).setCurrentIndex(1);
        photographDialog(app, "optics");
        dialog("Preferences…", "preferences");
        dialog("Add Step…", "palette");
        dialog("Keyboard Shortcuts", "shortcuts");
        dialog("Diagnostics…", "diagnostics");
        dialog("Open Stack…", "open");
        dialog("Quit", "quit");
        fill(find(openDialog(app, "Export…"), "File"), "talk.mp4");
        photographDialog(app, "export-refused");
        app.open(data.filePath("two_scenes.czi"));
        dropFiles(openDialog(app, "Batch…"), {data.filePath("two_scenes.czi"), data.filePath("README.md")});
        fill(find(topDialog(), "Output folder"), app.file("results"));
        photograph(app, topDialog(), "batch");
        click(find(topDialog(), "Start"));
        finishExports(app);
        click(find(app.window, "Files…"));
        photographDialog(app, "outcomes");
        choose(find(app.window, "Comparison"), "Side by side");
        choose(find(app.window, "Rendering"), "Composite");
        app.runMenuCommand("Line Profile");
        window("crowded");
        click(find(find(app.window, "queueBar"), "Close"));

        app.open(data.filePath("spectral_28ch.lsm"));
        choose(find(app.window, "Comparison"), "Difference");
        choose(find(app.window, "Rendering"), "Attenuated");
        window("difference");
        choose(find(app.window, "Comparison"), "Split left");
        choose(find(app.window, "Rendering"), "Maximum");
        document.setPipeline({});
        app.open(data.filePath("spots_2ch.tif"));
        app.runMenuCommand("preset count-spots");
        window("spots");
        document.setPipeline({});
        app.open(data.filePath("nuclei.tif"));
        app.runMenuCommand("preset count-nuclei");
        window("nuclei");
        openDialog(app, "Export…");
        click(find(topDialog(), "Add the result of an earlier step"));
        photographDialog(app, "export-further");
        app.workspace.tableLink.select({app.workspace.tableLink.marks().size() / 2});
        app.runMenuCommand("Only 3D");
        window("volume");
        document.setPipeline({});
        app.open(data.filePath("ome_3ch_zseries.ome.tif"));
        app.runMenuCommand("Only XZ");
        app.runMenuCommand("preset deskew-deconvolve");
        window("error");
    }
};

const bool kScreenshotsAdded = addSuite<Screenshots>("screenshots");

}  // namespace voxkiln

#include "screenshots.moc"
