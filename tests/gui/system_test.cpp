// The app on unusual systems. CMakeLists.txt runs each of these tests in an environment of its own.

#include <QClipboard>
#include <QDialog>
#include <QGuiApplication>
#include <QPlainTextEdit>
#include <QRegularExpression>
#include <clocale>

#include "core/formats/open.h"
#include "core/volume/memory_source.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/view/slice_view.h"
#include "gui/view/volume_canvas.h"
#include "tests/gui/dialog_driver.h"

namespace voxkiln {
namespace {

bool showsSomethingBright(const Driver& app) {
    const QImage pixels = app.sliceView().grab().toImage();
    const QPoint start = app.sliceView().positionOf({4, 20, 15}).toPoint();
    int brightest = 0;
    for (int along = 0; along < 100; ++along) {
        brightest = std::max(brightest, qBlue(pixels.pixel(start + QPoint(along, 0))));
    }
    return brightest > 127;
}

}  // namespace

class SystemTest : public QObject {
    Q_OBJECT

private slots:
    void withoutOpenCL() {
        Driver app;
        QVERIFY(app.workspace.devices.list().platforms.empty());
        const QString advice = QString::fromStdString(missingDriverAdvice());
        QVERIFY(textIn(find(app.window, "deviceBar")).contains(advice));
        app.show(speckleStack());
        app.exportTo(app.file("copy.tif"));
        app.open(app.file("copy.tif"));
        QVERIFY(showsSomethingBright(app));

        app.addStep("median");
        app.settle();
        QVERIFY(textIn(app.window).contains("No device to run on") && !app.action("Export…").isEnabled());
        app.runMenuCommand("Diagnostics…");
        const auto& report = find<QPlainTextEdit>(app.window, "Devices");
        waitUntil([&] { return report.toPlainText().contains("There is no OpenCL platform"); });
        QVERIFY(report.toPlainText().contains(advice) && !find(app.window, "Run self-test").isEnabled());
    }

    void withoutOpenGL() {
        Driver app;
        app.show(speckleStack());
        QVERIFY(app.window.findChild<VolumeCanvas*>() == nullptr);
        QVERIFY(textIn(app.window).contains("There is no 3D view"));
        QVERIFY(showsSomethingBright(app));
        app.addStep("median");
        app.settle();
        QVERIFY(app.preview().box.space == app.workspace.document.crop());
        QVERIFY(find<QPlainTextEdit>(openDialog(app, "Diagnostics…"), "Devices")
                    .toPlainText()
                    .contains("OpenGL: not available"));
    }

    void withDecimalComma() {
        if (std::string_view(std::localeconv()->mon_decimal_point) != ",") {
            QSKIP("the locale de_DE.UTF-8 is not installed, and could not be made");
        }
        Driver app;
        app.show(speckleStack());
        app.exportTo(app.file("input.tif"));
        // The file libraries write the voxel size as text.
        for (const FileFormat& format : writableFormats()) {
            const QString copy = app.file("copy" + QString::fromStdString(format.extensions.front()));
            app.exportTo(copy);
            app.open(copy);
            QVERIFY2(textIn(app.window).contains("voxel 1.5 × 0.5 × 0.5 µm"), qPrintable(copy));
        }
        app.open(app.file("input.tif"));
        type(find(app.addStep("gaussian"), "sigma"), "0,75");
        app.exportTo(app.file("result.tif"));
        QCOMPARE(differenceFromScipy(app.file("input.tif"), app.file("result.tif"), {"gaussian=0.75"}), "");
    }

    void withTwoDevices() {
        const QTemporaryDir folder;
        const QString preferences = folder.filePath("preferences.json");
        int other = 0;
        {
            Driver app(preferences);
            if (app.workspace.devices.list().devices.size() < 2) {
                QSKIP("there is only one OpenCL device");
            }
            const HeldStack stack;
            app.show(stack.source);
            app.exportTo(app.file("input.tif"));
            const int first = app.workspace.devices.choice()->device.number;
            other = first == 0 ? 1 : 0;

            // The device changes in the middle of a preview and of an export, while another export waits.
            *stack.held = true;
            app.addStep("median");
            stack.waitForReads();
            const int running = queueExport(app, app.file("running.tif"));
            stack.waitForReads(2);
            const int waiting = queueExport(app, app.file("waiting.tif"));
            QDialog& dialog = openDialog(app, "Preferences…");
            choose(find(dialog, "Device"), QString::number(other) + ":");
            choose(find(dialog, "Storage"), "Images");
            click(find(dialog, "OK"));
            QVERIFY(app.workspace.previewer.busy() && app.workspace.exporter.unfinishedJobs() == 2);
            *stack.held = false;
            app.settle();
            finishExports(app);

            QCOMPARE(app.preview().deviceNumber, other);
            QCOMPARE(app.workspace.exporter.job(running)->deviceNumber, first);
            QCOMPARE(app.workspace.exporter.job(waiting)->deviceNumber, other);
            for (const QString& file : {app.file("running.tif"), app.file("waiting.tif")}) {
                QCOMPARE(differenceFromScipy(app.file("input.tif"), file, {"median=1,3,3"}), "");
                QVERIFY(sameBits(openSource(toPath(file))->read(app.preview().box), app.preview().volume));
            }

            // The first device joins in exports.
            QDialog& again = openDialog(app, "Preferences…");
            const auto boxFor = [&](int number) -> QWidget& {
                return find(again, QString::fromStdString(
                                       "Also export on " +
                                       describeDevice(app.workspace.devices.list().devices[number])));
            };
            QVERIFY(!boxFor(other).isEnabled());
            click(boxFor(first));
            click(find(again, "OK"));
            app.show(
                std::make_shared<MemorySource>(Volume(VolumeInfo::of({4, 1, {3, 20, 30}}, DType::UInt16))));
            app.addStep("median");
            const int shared = queueExport(app, app.file("shared.tif"));
            finishExports(app);
            const std::vector<std::int64_t> tiles = app.workspace.exporter.job(shared)->tilesByDevice;
            QVERIFY(tiles.size() == 2 && tiles[0] > 0 && tiles[1] > 0);
        }
        Driver app(preferences);
        app.runMenuCommand("Diagnostics…");
        const auto& devices = find<QPlainTextEdit>(app.window, "Devices");
        const auto& results = find<QPlainTextEdit>(app.window, "Self-test");
        click(find(app.window, "Run self-test"));
        waitUntil([&] {
            return find(app.window, "Run self-test").isEnabled() && devices.toPlainText().contains("GB/s");
        });
        const std::size_t operations = app.workspace.registry.operations().size();
        QVERIFY(app.workspace.devices.settings().storage == Storage::Image);
        QVERIFY2(results.toPlainText().endsWith(QString("%1 of %1 passed.").arg(operations)),
                 qPrintable(results.toPlainText()));
        click(find(app.window, "Copy report"));
        const QString copied = QGuiApplication::clipboard()->text();
        for (const QString& part :
             {QString("In use: device %1:").arg(other), QString("Chosen by: the saved preference"),
              QString("Largest allocation"), QString("Image formats"), QString("median: passed")}) {
            QVERIFY2(copied.contains(part), qPrintable(part));
        }
        QVERIFY2(copied.contains(QRegularExpression("OpenGL: .+, [3-9]\\.[0-9]")), qPrintable(copied));
        for (const QString way : {"To the device", "From the device", "Copy on the device"}) {
            QVERIFY2(QRegularExpression(way + ": (\\S+) GB/s").match(copied).captured(1).toDouble() > 0,
                     qPrintable(copied));
        }
    }
};

const bool kSystemTestAdded = addSuite<SystemTest>("system");

}  // namespace voxkiln

#include "system_test.moc"
