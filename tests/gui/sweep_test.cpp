// The parameter sweep.

#include <QApplication>
#include <QSlider>
#include <cmath>

#include "core/base/text.h"
#include "gui/model/preview/sweep_values.h"
#include "gui/panels/contact_sheet.h"
#include "tests/gui/formula_source.h"
#include "tests/gui/pipeline_driver.h"

namespace voxkiln {
namespace {

ContactSheet& finishedSheet(Driver& app) {
    auto& sheet = find<ContactSheet>(app.window);
    waitUntil([&] { return !app.workspace.sweep.busy() && !sheet.isDrawing(); });
    return sheet;
}

struct Scores {
    double psnr = 0;
    double ssim = 0;
};

/// Of the speckle plus `offset` to the speckle, from the definitions. An offset leaves the variances alone,
/// so only the term for brightness remains of the SSIM.
Scores compareWithOffset(const Box3& box, double offset) {
    const auto forEachVoxel = [](const Box3& part, const std::function<void(const Index3&)>& visit) {
        for (std::int64_t at = 0; at < part.voxels(); ++at) {
            const auto [depth, height, width] = part.size();
            visit({part[kZ].begin + at / width / height, part[kY].begin + at / width % height,
                   part[kX].begin + at % width});
        }
    };
    const auto speckleAt = [](const Index3& at) {
        return static_cast<double>(FormulaSource::speckle({}, at[kZ], at[kY], at[kX]));
    };
    Interval values{1e9, -1e9};
    forEachVoxel(box, [&](const Index3& at) {
        values = {std::min(values.low, speckleAt(at)), std::max(values.high, speckleAt(at))};
    });
    const double range = values.high - values.low;
    const double steadier = std::pow(0.01 * range, 2);
    const Box3 corners = box.grown({0, 0, 0}, {-6, -6, -6});
    double sum = 0;
    forEachVoxel(corners, [&](const Index3& corner) {
        double mean = 0;
        forEachVoxel(Box3::at(corner, {7, 7, 7}), [&](const Index3& at) { mean += speckleAt(at) / 343; });
        sum +=
            (2 * mean * (mean + offset) + steadier) / (mean * mean + std::pow(mean + offset, 2) + steadier);
    });
    return {20 * std::log10(range / std::abs(offset)), sum / static_cast<double>(corners.voxels())};
}

}  // namespace

class SweepTest : public QObject {
    Q_OBJECT

private slots:
    void sweepsTwoSettingsAndAdoptsATile() {
        Driver app;
        const auto flat = std::make_shared<FormulaSource>(
            Shape{.space = {9, 48, 60}}, Spacing{},
            [](Frame, std::int64_t z, std::int64_t, std::int64_t) { return 100 * z; });
        app.show(flat);
        addSubtractions(app, {"100", "20"});
        click(find(find(app.window, "subtract"), "Sweep…"));
        QWidget& first = find(app.window, "First setting");
        QWidget& second = find(app.window, "Second setting");
        QCOMPARE(finishedSheet(app).captionOf(3).join("").split(' ').back(), "200");
        type(find(first, "From"), "0");
        type(find(first, "To"), "300");
        choose(second, "2. Subtract");
        type(find(second, "From"), "0");
        type(find(second, "To"), "60");
        app.press({"Right"}, &find<QSlider>(app.window, "Plane"));

        ContactSheet& sheet = finishedSheet(app);
        QCOMPARE(app.workspace.sweep.tiles().size(), std::size_t{12});
        const QImage pixels = sheet.grab().toImage();
        const auto [darkest, brightest] = app.workspace.display.look(0).contrast;
        for (int tile = 0; tile < 12; ++tile) {
            const int row = tile / 4;
            const double expected = 500 - 100 * (tile % 4) - 30 * row;
            const int grey = qGreen(pixels.pixel(sheet.pictureRect(tile).center().toPoint()));
            QVERIFY2(std::abs(grey - 255 * (expected - darkest) / (brightest - darkest)) <= 1.5,
                     qPrintable(QString("tile %1 is %2").arg(tile).arg(grey)));
        }
        QVERIFY(!flat->readOnUiThread);

        clickAt(sheet, sheet.pictureRect(6).center());
        QCOMPARE(settingOf(app, 0, "other") + " " + settingOf(app, 1, "other"), "200 30");
        app.press({"Down"}, &sheet);
        app.press({"Return"}, &sheet);
        QCOMPARE(settingOf(app, 0, "other") + " " + settingOf(app, 1, "other"), "200 60");
        QVERIFY(QApplication::activeModalWidget() == nullptr);
        app.press({"Ctrl+Z"});
        app.press({"Ctrl+Z"});
        QCOMPARE(settingOf(app, 0, "other") + " " + settingOf(app, 1, "other"), "100 20");
    }

    void aSweepComparesWithAReference() {
        Driver app;
        app.show(speckleStack({.space = {9, 48, 61}}));
        app.exportTo(app.file("wider.tif"));
        app.show(speckleStack());
        app.exportTo(app.file("truth.tif"));
        app.workspace.document.setCrop(Box3::at({1, 20, 30}, {8, 11, 13}));
        addSubtractions(app, {"-300", "100"});
        app.press({"Ctrl+Shift+W"});
        type(find(app.window, "From"), "70");
        type(find(app.window, "To"), "370");
        type(find(app.window, "Reference"), app.file("truth.tif"));
        const ContactSheet& sheet = finishedSheet(app);
        for (int tile = 0; tile < 4; ++tile) {
            const Scores expected = compareWithOffset(app.workspace.document.crop(), 230 - 100 * tile);
            const Likeness found = app.workspace.sweep.tiles().at(tile).likeness.value();
            QVERIFY(std::abs(found.psnr - expected.psnr) < 1e-4 &&
                    std::abs(*found.ssim - expected.ssim) < 1e-4);
            QCOMPARE(sheet.captionOf(tile).back(), QString("PSNR %1 dB").arg(expected.psnr, 0, 'f', 2));
            QCOMPARE(sheet.captionOf(tile).at(1).endsWith("(best)"), tile == 2);
        }
        type(find(app.window, "Reference"), app.file("wider.tif"));
        QVERIFY(textIn(*finishedSheet(app).window()).contains("the reference has 9 x 48 x 61"));
        type(find(app.window, "Reference"), app.file("missing.tif"));
        QVERIFY(textIn(*finishedSheet(app).window()).contains("missing.tif"));
    }

    void aSweepCanBeStoppedAndShowsBadValuesInPlace() {
        std::atomic<bool> held = false;
        const auto stack = speckleStack({.space = {9, 48, 60}}, {});
        stack->holdsUp = [&](const Box3&) { return held.load(); };
        Driver app;
        app.show(stack);
        click(find(app.window, "preview"));
        QWidget& card = app.addStep("gaussian");
        held = true;
        click(find(card, "Sweep…"));
        waitUntil([&] { return stack->readsWaiting > 0; });
        click(find(app.window, "Stop"));
        held = false;
        ContactSheet& sheet = finishedSheet(app);
        QVERIFY(textIn(*sheet.window()).contains("Stopped: 0 of 4"));
        clickAt(sheet, sheet.pictureRect(0).center());
        QCOMPARE(settingOf(app, 0, "sigma"), "not set");

        type(find(app.window, "From"), "one");
        QVERIFY(textIn(*sheet.window()).contains("'one' is not a number"));
        type(find(app.window, "From"), "-0,4");
        const std::vector<SweepTile>& tiles = app.workspace.sweep.tiles();
        QCOMPARE(finishedSheet(app).captionOf(1), QStringList{"Sigma 0.4"});
        QVERIFY(tiles.at(0).problem.find("out of range") != std::string::npos && tiles.at(3).preview);
    }

    void sweptValuesSuitTheirSetting() {
        const Registry registry = Registry::builtIn();
        const auto values = [&](const char* operation, const char* name, const char* present,
                                SweepRange range) {
            return join(sweepValues(*registry.get(operation).findParameter(name), present, range), " ");
        };
        QCOMPARE(values("gaussian", "sigma", "1um", {0.1, 0.7, 4}), "0.1um 0.3um 0.5um 0.7um");
        QCOMPARE(values("gaussian", "sigma", "0.5,2,2", {1, 3, 3}), "0.25,1,1 0.5,2,2 0.75,3,3");
        QCOMPARE(values("median", "size", "1,3,3", {3, 7, 12}), "1,3,3 1,5,5 3,7,7");
        QCOMPARE(values("tv", "iterations", "50", {1, 3, 5}), "1 2 3");
        QCOMPARE(values("subtract", "other", "0", {10000.5, 10001.5, 3}), "10000.5 10001 10001.5");
        QCOMPARE(values("zoom", "antialias", "true", {}), "false true");
    }
};

const bool kSweepTestAdded = addSuite<SweepTest>("sweep");

}  // namespace voxkiln

#include "sweep_test.moc"
