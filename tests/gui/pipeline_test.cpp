// The pipeline panel and undo.

#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QSignalSpy>
#include <QSlider>
#include <QTableView>
#include <cmath>

#include "core/base/text.h"
#include "core/pipeline/pipeline_json.h"
#include "core/volume/memory_source.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/support/app_terms.h"
#include "tests/gui/formula_source.h"
#include "tests/gui/pipeline_driver.h"

namespace voxkiln {
namespace {

/// The first voxel of the preview, less the same voxel of the speckle stack.
double changeInPreview(Driver& app) {
    app.settle();
    const auto [z, y, x] = app.preview().box.space.begin();
    return app.preview().volume.at({}, {0, 0, 0}) - static_cast<double>(FormulaSource::speckle({}, z, y, x));
}

QString orderOf(const Driver& app) {
    QStringList ids;
    for (const Step& step : app.workspace.document.pipeline().steps) {
        ids << QString::fromStdString(step.id);
    }
    return ids.join(' ');
}

bool hasOutline(QWidget& card) {
    const QImage picture = card.grab().toImage();
    return picture.pixelColor(picture.width() / 2, 1).rgb() ==
           card.palette().color(QPalette::Highlight).rgb();
}

}  // namespace

class PipelineTest : public QObject {
    Q_OBJECT

private slots:
    void everyDeclaredSettingHasAControl() {
        Driver app;
        app.show(speckleStack({.c = 2, .space = {9, 48, 60}}));
        click(find(app.window, "preview"));
        for (const Operation& operation : app.workspace.registry.operations()) {
            app.addStepsBefore(operation);
            QWidget& card = app.addStep(QString::fromStdString(operation.name));
            const bool needsMore = operation.name == "classify" ||
                                   std::ranges::any_of(operation.parameters, &Parameter::expectsFile);
            QVERIFY2(app.workspace.document.problem().has_value() == needsMore, qPrintable(textIn(card)));
            click(find(card, "More settings"));
            for (const Parameter& parameter : operation.parameters) {
                const auto* control = card.findChild<QWidget*>(QString::fromStdString(parameter.name));
                QVERIFY2(control != nullptr && (control->isVisible() || !parameter.onlyWith.empty()),
                         parameter.name.c_str());
            }
            click(find(card, "Remove"));
            while (!app.workspace.document.pipeline().steps.empty()) {
                app.workspace.editor.remove(0);
            }
        }
    }

    void tabFollowsTheSettingsFromTheTopDown() {
        Driver app;
        app.show(speckleStack());
        click(find(app.window, "preview"));
        app.runMenuCommand("preset mask");
        app.settle();
        click(find(find(app.window, "gaussian"), "More settings"));
        const QWidget& last = find(app.window, "opening");
        const auto heightOfFocus = [&] {
            return app.window.focusWidget()->mapTo(&app.window, QPoint()).y() -
                   last.mapTo(&app.window, QPoint()).y();
        };
        app.press({"Tab"}, &find(app.window, "median"));
        for (int reached = heightOfFocus(); app.window.focusWidget() != &last; reached = heightOfFocus()) {
            app.press({"Tab"});
            QVERIFY(heightOfFocus() > reached - last.fontMetrics().height());
        }
    }

    void asksBeforeItRunsCodeFromAPipelineFile() {
        Driver app;
        app.show(speckleStack());
        const Registry& registry = app.workspace.registry;
        savePipeline(registry, {{parseStep(registry, "custom")}}, toPath(app.file("code.json")));
        app.runFileCommand("Open Pipeline…", app.file("code.json"));
        QVERIFY(app.workspace.document.pipeline().steps.empty());
        click(find(app.window, "Run It"));
        QCOMPARE(app.workspace.document.pipeline().steps.size(), std::size_t{1});
    }

    void makesANewStackFromAGenerator() {
        Driver app;
        app.runMenuCommand("new gaussian_noise");
        type(find(app.window, "sigma"), "0");
        type(find(app.window, "mean"), "7");
        app.settle();
        QCOMPARE(app.preview().volume.at({}, {1, 2, 3}), 7.0);
    }

    void switchesBetweenVoxelsAndMicrometres() {
        Driver app;
        app.show(speckleStack({.space = {9, 48, 60}}, {2, 0.5, 0.5}));
        click(find(app.window, "preview"));
        QWidget& sigma = find(app.addStep("gaussian"), "sigma");
        QCOMPARE(settingOf(app, 0, "sigma"), "0.5um");
        type(sigma, "300 nm");
        QCOMPARE(settingOf(app, 0, "sigma"), "0.3um");
        type(sigma, "1,5");
        QCOMPARE(settingOf(app, 0, "sigma"), "1.5um");
        click(find(sigma, "Per axis"));
        QCOMPARE(settingOf(app, 0, "sigma"), "1.5um,1.5um,1.5um");
        choose(sigma, "voxels");
        QCOMPARE(settingOf(app, 0, "sigma"), "0.75,3,3");
        type(sigma, "2um");
        QCOMPARE(settingOf(app, 0, "sigma"), "2um,3px,3px");
        type(sigma, "40px");
        QCOMPARE(settingOf(app, 0, "sigma"), "40,3,3");
        type(sigma, "");
        QCOMPARE(settingOf(app, 0, "sigma"), "0.5um");
    }

    void aLengthThatWasLeftOutIsTypedInMicrometres() {
        Driver app;
        app.show(speckleStack());
        click(find(app.window, "preview"));
        QWidget& diameter = find(app.addStep("nuclei"), "diameter");
        QCOMPARE(find<QLineEdit>(diameter).placeholderText(), "auto");
        type(diameter, "6");
        QCOMPARE(app.workspace.document.pipeline().steps[0].settings.at("diameter"), "6um");
    }

    void perAxisLeavesTheDepthOfAnImageAlone() {
        Driver app;
        app.show(speckleStack({.space = {1, 48, 60}}, {std::nullopt, 0.5, 0.5}));
        click(find(app.window, "preview"));
        click(find(app.addStep("zoom"), "Per axis"));
        QCOMPARE(settingOf(app, 0, "factor"), "1,2,2");
        click(find(app.addStep("gaussian"), "Per axis"));
        QVERIFY2(!app.workspace.document.problem(), qPrintable(textIn(app.window)));
    }

    void showsAnErrorOnItsStepAndKeepsTheValue() {
        Driver app;
        app.show(speckleStack({.space = {9, 48, 60}}, {}));
        QWidget& median = app.addStep("median");
        QWidget& gaussian = app.addStep("gaussian");
        app.settle();
        type(find(gaussian, "sigma"), "-2");
        QVERIFY(textIn(gaussian).contains("out of range") && !textIn(median).contains("out of range"));
        QCOMPARE(find<QLineEdit>(gaussian).text(), "-2");
        QVERIFY(!app.workspace.previewer.preview() && !app.action("Export…").isEnabled());

        type(find(gaussian, "sigma"), "1um");
        QVERIFY2(textIn(gaussian).contains("File > Stack Properties"), qPrintable(textIn(gaussian)));
        click(find(gaussian, "Remove"));
        app.settle();
        QVERIFY(app.workspace.previewer.preview() && app.action("Export…").isEnabled());
    }

    void aNewPreviewLeavesTypingAlone() {
        Driver app;
        app.show(speckleStack());
        auto& field = find<QLineEdit>(app.addStep("gaussian"));
        field.selectAll();
        app.settle();
        QTest::keyClicks(&field, "2");
        app.workspace.document.setCrop(Box3::of({4, 20, 20}));
        app.settle();
        QTest::keyClicks(&field, ".5");
        QTest::keyClick(&field, Qt::Key_Return);
        QCOMPARE(settingOf(app, 0, "sigma"), "2.5um");
    }

    void reordersDisablesAndRemovesSteps() {
        Driver app;
        app.show(speckleStack());
        type(find(app.addStep("subtract"), "other"), "2000");
        choose(find(app.addStep("convert"), "dtype"), "uint16");
        const auto [z, y, x] = app.workspace.document.crop().begin();
        QCOMPARE(changeInPreview(app), -FormulaSource::speckle({}, z, y, x));
        app.press({"Alt+Up"}, &find(app.window, "convert"));
        QCOMPARE(changeInPreview(app), -2000);
        click(find(find(app.window, "subtract"), "enabled"));
        QCOMPARE(changeInPreview(app), 0);
        click(find(find(app.window, "convert"), "Remove"));
        app.settle();
        QVERIFY(!app.workspace.previewer.preview());
    }

    void warnsOfStepsThatWereLeftBeforeAndRemovesAll() {
        Driver app;
        app.show(speckleStack({.space = {5, 20, 20}}, {1, 0.5, 0.5}));
        QVERIFY(!app.action("Remove All Steps").isEnabled());
        for (const char* operation : {"threshold", "label", "gaussian"}) {
            app.addStep(operation);
        }
        app.settle();
        QVERIFY(textIn(app.window).contains("In step 3 (Gaussian blur), the input holds labels"));
        app.runMenuCommand("Remove All Steps");
        QVERIFY(app.workspace.document.pipeline().steps.empty());
        app.press({"Ctrl+Z"});
        QCOMPARE(std::ssize(app.workspace.document.pipeline().steps), 3);
    }

    void noticesUseTheMicroSignOutsideQuotes() {
        QCOMPARE(withMicroSign("11.4 um wide (um) in '5 um.tif', “2 um” and 3 umbels"),
                 std::string("11.4 µm wide (µm) in '5 um.tif', “2 um” and 3 umbels"));
    }

    void aReferenceNeverPassesToAnotherStep() {
        Driver app;
        app.show(speckleStack());
        type(find(app.addStep("subtract"), "other"), "10");
        QWidget& second = app.addStep("subtract");
        click(find(second, "More settings"));
        choose(find(second, "input"), "source");
        choose(find(second, "other"), "subtract");
        app.settle();
        QCOMPARE(app.preview().volume.at({}, {1, 2, 3}), 10);

        click(find(find(app.window, "subtract"), "Remove"));
        app.press({"Alt+Up"}, &app.addStep("subtract"));
        app.settle();
        QVERIFY(app.workspace.document.problem());
        QVERIFY(find(find(app.window, "subtract2"), "error").isVisible());
    }

    void subtractsAFile() {
        Driver app;
        app.show(speckleStack());
        app.exportTo(app.file("background.tif"));
        QWidget& card = app.addStep("subtract");
        type(find(card, "other"), app.file("missing.tif"));
        app.settle();
        QVERIFY2(textIn(card).contains("missing.tif") && !textIn(card).contains("waiting"),
                 qPrintable(textIn(card)));
        type(find(card, "other"), app.file("background.tif"));
        app.settle();
        QVERIFY(std::ranges::all_of(app.preview().volume.voxels<float>(),
                                    [](float value) { return value == 0; }));
    }

    void offersAnEarlierTableToAStepThatTakesOne() {
        Driver app;
        // Stripes that are 1, 2, 3 and 4 voxels wide.
        app.show(std::make_shared<FormulaSource>(
            Shape{.space = {2, 5, 40}}, Spacing{},
            [](Frame, std::int64_t, std::int64_t, std::int64_t x) { return x % 10 <= x / 10 ? 1 : 0; }));
        app.addStep("label");
        app.addStep("measure");
        QWidget& card = app.addStep("paint_objects");
        app.workspace.document.setCrop(Box3::at({0, 0, 31}, {1, 2, 2}));
        app.settle();
        const QComboBox& tables = find<QComboBox>(find(card, "table"));
        QCOMPARE(tables.count(), 1);
        QCOMPARE(tables.currentText(), "measure");
        QCOMPARE(app.preview().volume.at({}, {0, 0, 0}), 40);
    }

    void aTypedThresholdTakesOverFromTheMethod() {
        Driver app;
        app.show(speckleStack());
        QWidget& card = app.addStep("threshold");
        choose(find(card, "method"), "otsu");
        app.settle();
        QVERIFY2(textIn(card).contains("Measured"), qPrintable(textIn(card)));
        type(find(card, "value"), "900");
        app.settle();
        QCOMPARE(settingOf(app, 0, "method"), "not set");
        const Preview& preview = app.preview();
        const auto [z, y, x] = preview.box.space.begin();
        for (std::int64_t along = 0; along < preview.box.space[kX].size(); ++along) {
            QCOMPARE(preview.volume.at({}, {0, 0, along}),
                     FormulaSource::speckle({}, z, y, x + along) > 900 ? 1 : 0);
        }
    }

    void labelsAnEstimateUntilTheWholeStackIsMeasured() {
        std::atomic<bool> held = false;
        const auto stack = std::make_shared<FormulaSource>(
            Shape{.space = {33, 1024, 1024}}, Spacing{},
            [](Frame, std::int64_t, std::int64_t, std::int64_t x) { return x; });
        stack->holdsUp = [&](const Box3& box) { return held && box[kX].begin == 0; };
        Driver app;
        app.workspace.display.setOption(&ViewOptions::filling, Filling::XY);
        app.show(stack);
        held = true;
        QWidget& card = app.addStep("threshold");
        waitUntil([&] { return stack->readsWaiting > 0 && app.workspace.previewer.preview(); });
        QVERIFY(textIn(card).contains("Estimated") && textIn(app.window).contains("An estimate"));
        held = false;
        app.settle();
        QVERIFY(textIn(card).contains("Measured") && !textIn(app.window).contains("stimate"));
    }

    void showsWhatTheOpticsGiveAndKeepsItOutOfTheStep() {
        VolumeInfo info = VolumeInfo::of({.space = {8, 16, 16}}, DType::UInt8, {0.3, 0.1, 0.1});
        info.optics = Optics{.modality = Modality::Confocal, .na = 1.2, .pinhole = 0.7};
        Volume stack(info);
        std::ranges::fill(stack.voxels<std::uint8_t>(), 9);
        Driver app;
        app.show(std::make_shared<MemorySource>(stack));
        QWidget& card = app.addStep("wiener");
        QCOMPARE(find<QLineEdit>(find(card, "na")).text(), "1.2");
        QCOMPARE(find<QLineEdit>(find(card, "pinhole")).text(), "0.7");
        QVERIFY(!app.workspace.document.pipeline().steps[0].settings.contains("na"));
        QVERIFY(!app.workspace.document.problem());
    }

    void showsATableOfTheCrop() {
        Driver app;
        app.show(std::make_shared<FormulaSource>(
            Shape{.space = {9, 48, 60}}, Spacing{},
            [](Frame, std::int64_t, std::int64_t, std::int64_t x) { return x; }));
        app.addStep("statistics");
        app.workspace.document.setCrop(Box3::at({1, 2, 10}, {2, 3, 4}));
        app.settle();
        const QAbstractItemModel& table = *find<QTableView>(app.window).model();
        QMap<QString, QString> row;
        for (int column = 0; column < table.columnCount(); ++column) {
            row[table.headerData(column, Qt::Horizontal).toString()] =
                table.index(0, column).data().toString();
        }
        QCOMPARE(row["count"], "24");
        QCOMPARE(row["mean"], "11.5");

        app.exportTo(app.file("whole"));
        QFile csv(app.file("whole.csv"));
        QVERIFY(csv.open(QIODevice::ReadOnly));
        QVERIFY(csv.readAll().contains(",29.5,"));
    }

    void thePaletteFindsStepsAndPresetsByAnyWord() {
        Driver app;
        app.show(speckleStack({.space = {9, 48, 60}}, {}));
        click(find(app.window, "preview"));
        const auto search = [&](const QString& words) -> QListWidget& {
            app.press({"Ctrl+K"});
            QTest::keyClicks(&find(app.window, "Search"), words);
            return find<QListWidget>(find(app.window, "palette"));
        };
        const auto pressInPalette = [&](Qt::Key key) { QTest::keyClick(&find(app.window, "Search"), key); };

        const QListWidget& blurs = search("BLUR gauss");
        QCOMPARE(blurs.item(0)->text(), "Gaussian blur");
        QCOMPARE(blurs.item(0)->data(Qt::AccessibleDescriptionRole).toString().toStdString(),
                 app.workspace.registry.get("gaussian").help);
        pressInPalette(Qt::Key_Return);
        search("median");
        pressInPalette(Qt::Key_Down);
        pressInPalette(Qt::Key_Return);
        QCOMPARE(orderOf(app), "gaussian slice_median");

        QCOMPARE(search("no such thing xyzzy").count(), 0);
        pressInPalette(Qt::Key_Return);
        pressInPalette(Qt::Key_Escape);
        const QListWidget& found = search("preset speckle smooth");
        QTest::mouseClick(found.viewport(), Qt::LeftButton, {}, found.visualItemRect(found.item(0)).center());
        QCOMPARE(orderOf(app), "gaussian slice_median median gaussian2");
        app.press({"Ctrl+Z"});
        QCOMPARE(orderOf(app), "gaussian slice_median");

        search("non-local");
        pressInPalette(Qt::Key_Return);
        QCOMPARE(settingOf(app, 2, "patch_radius"), "0,2,2");
    }

    void aPresetFollowsTheVoxelSize() {
        Driver app;
        app.show(speckleStack({.space = {9, 48, 60}}, {2, 0.5, 0.5}));
        app.exportTo(app.file("input.tif"));
        app.runMenuCommand("preset smooth");
        app.exportTo(app.file("smooth.tif"));
        QCOMPARE(differenceFromScipy(app.file("input.tif"), app.file("smooth.tif"),
                                     {"median=1,3,3", "gaussian=0.5"}),
                 "");
    }

    void undoesADragAsOneStep() {
        Driver app;
        app.show(speckleStack());
        addSubtractions(app, {"7"});
        auto& slider = find<QSlider>(find(app.window, "other"));
        const double middle = slider.height() / 2.0;
        QSignalSpy edits(&app.workspace.document, &Document::pipelineChanged);
        app.drag(slider, {slider.width() * 0.2, middle}, {slider.width() * 0.5, middle});
        QVERIFY(edits.count() >= 4);
        const double first = changeInPreview(app);
        app.drag(slider, {slider.width() * 0.7, middle}, {slider.width() * 0.9, middle});
        const double second = changeInPreview(app);
        QVERIFY(second < first && first < -7);
        const Box3 crop = app.workspace.document.crop();
        app.workspace.document.setCrop(Box3::of({2, 9, 9}));

        app.press({"Ctrl+Z"});
        QVERIFY(app.workspace.document.crop() == crop);
        // A field that has the focus does not swallow the keys.
        auto& field = find<QLineEdit>(find(app.window, "other"));
        app.press({"Ctrl+Z"}, &field);
        QCOMPARE(changeInPreview(app), first);
        QCOMPARE(field.text().toDouble(), -first);
        click(find(app.window, "Undo"));
        QCOMPARE(changeInPreview(app), -7);
        app.press({"Ctrl+Shift+Z"});
        app.press({"Ctrl+Shift+Z"});
        QCOMPARE(changeInPreview(app), second);
        type(field, "1");
        QVERIFY(!app.action("redo").isEnabled());
    }

    void undoHasNoLimit() {
        Workspace workspace({});
        workspace.livePreview.setEnabled(false);
        workspace.document.setSource(speckleStack(), "Test stack");
        const Operation& subtract = workspace.registry.get("subtract");
        workspace.editor.append(subtract);
        for (int number = 1; number <= 2000; ++number) {
            workspace.editor.setSetting(0, subtract.parameters.front(), std::to_string(number));
        }
        for (int number = 1999; number >= 0; --number) {
            workspace.history.undo();
            QCOMPARE(workspace.document.pipeline().steps.at(0).settings.at("other"), std::to_string(number));
        }
        QCOMPARE(workspace.history.undoLabel(), "Add Subtract");
    }

    void slidersTakeFinerAndCoarserStepsAndReset() {
        Driver app;
        app.show(speckleStack({.space = {9, 48, 60}}, {}));
        click(find(app.window, "preview"));
        QWidget& card = app.addStep("gaussian");
        auto& slider = find<QSlider>(card);
        const auto sigma = [&] { return find<QLineEdit>(card).text().toDouble(); };
        app.press({"Right"}, &slider);
        const double stop = sigma() - 1;
        QVERIFY(stop > 0);
        app.press({"Ctrl+Right"}, &slider);
        QCOMPARE(sigma(), 1 + 1.1 * stop);
        app.press({"Ctrl+Left"}, &slider);
        app.press({"Shift+Right"}, &slider);
        QCOMPARE(settingOf(app, 0, "sigma").toDouble(), 1 + 11 * stop);
        QTest::mouseDClick(&slider, Qt::LeftButton);
        QCOMPARE(sigma(), 1.0);

        QTest::mousePress(&slider, Qt::LeftButton, Qt::ControlModifier, {0, 5});
        QTest::mouseMove(&slider, {slider.width() / 2, 5});
        QTest::mouseRelease(&slider, Qt::LeftButton, Qt::ControlModifier, {slider.width() / 2, 5});
        QVERIFY(std::abs(sigma() - (1 + slider.maximum() * stop / 20)) < stop / 2);
        click(find(card, "Reset"));
        QCOMPARE(settingOf(app, 0, "sigma"), "not set");
    }

    void aSliderSpansWhatItsStepReceives() {
        Driver app;
        app.show(speckleStack());
        addSubtractions(app, {"-50000"});
        QWidget& value = find(app.addStep("threshold"), "value");
        addSubtractions(app, {"0"});
        app.press({"End"}, &find<QSlider>(value));
        QVERIFY2(std::abs(settingOf(app, 1, "value").toDouble() - 50996) < 400,
                 qPrintable(settingOf(app, 1, "value")));
    }

    void duplicatesAndDragsSteps() {
        Driver app;
        app.show(speckleStack());
        addSubtractions(app, {"2000"});
        choose(find(app.addStep("convert"), "dtype"), "uint16");
        click(find(find(app.window, "subtract"), "Duplicate"));
        QCOMPARE(orderOf(app), "subtract subtract2 convert");
        app.settle();
        QWidget& convert = find(app.window, "convert");
        const QWidget& title = find(convert, "title");
        const QPointF top = title.mapFromGlobal(find(app.window, "subtract").mapToGlobal(QPointF(40, 4)));
        app.drag(title, {20, 8}, top);
        QCOMPARE(orderOf(app), "convert subtract subtract2");
        QCOMPARE(changeInPreview(app), -4000);
        QVERIFY(convert.y() < find(app.window, "subtract").y() && textIn(convert).contains("1. Convert"));

        app.press({"V"}, &find(app.window, "subtract2"));
        QCOMPARE(changeInPreview(app), -2000);
        app.press({"Del"}, &convert);
        app.press({"Ctrl+Z"});
        app.press({"Ctrl+Z"});
        app.press({"Ctrl+Z"});
        QCOMPARE(orderOf(app), "subtract subtract2 convert");
    }

    void aClickShowsAStepAndAnEditRecomputesFromThere() {
        Driver app;
        app.show(speckleStack({.c = 2, .space = {9, 48, 60}}));
        addSubtractions(app, {"1", "20", "300", "4000"});
        const auto channels = std::ssize(app.preview().channels);
        QWidget& second = find(app.window, "subtract2");
        QWidget& fourth = find(app.window, "subtract4");
        type(find(fourth, "other"), "5000");
        QCOMPARE(changeInPreview(app), -5321);
        QCOMPARE(app.preview().report.stepsComputed, channels);
        QVERIFY(
            QRegularExpression("^[(][0-9.]+ m?s[)]$").match(find<QLabel>(second, "time").text()).hasMatch());
        QVERIFY(QRegularExpression("^[0-9.]+ m?s$").match(find<QLabel>(fourth, "time").text()).hasMatch());
        QVERIFY(hasOutline(fourth) && !hasOutline(second));

        app.press({"Return"}, &second);
        QCOMPARE(changeInPreview(app), -21);
        QCOMPARE(app.preview().report.stepsComputed, 0);
        QVERIFY(hasOutline(second) && !hasOutline(fourth) &&
                textIn(app.window).contains("stops after step 2"));
        app.exportTo(app.file("all.tif"));
        QCOMPARE(openSource(toPath(app.file("all.tif")))->readAll().at({}, {0, 0, 0}), -5321);
        type(find(second, "other"), "30");
        QCOMPARE(changeInPreview(app), -31);
        type(find(fourth, "other"), "6000");
        QCOMPARE(changeInPreview(app), -6331);

        // Also while a later step cannot run.
        type(find(fourth, "other"), "nothing");
        QTest::mouseClick(&find(second, "title"), Qt::LeftButton);
        QCOMPARE(changeInPreview(app), -31);
        click(find(app.window, "Show all"));
        QVERIFY(!app.workspace.previewer.preview());
    }

    void showsAFailureToCompileOnItsStep() {
        Driver app;
        app.show(speckleStack());
        click(find(app.window, "preview"));
        addSubtractions(app, {"1"});
        QWidget& custom = app.addStep("custom");
        type(find(custom, "code"), "float filter(Window w, __global const float* p) { return misspelt; }");
        addSubtractions(app, {"2"});
        click(find(app.window, "preview"));
        app.settle();
        QVERIFY2(textIn(custom).contains("misspelt"), qPrintable(textIn(app.window)));
        QVERIFY(textIn(app.window).contains("Step 2 failed"));
        QVERIFY(!textIn(find(app.window, "subtract2")).contains("misspelt"));
    }

    void saysWhatASlowPreviewIsDoingAndStopsOnEscape() {
        std::atomic<bool> held = false;
        const auto stack = speckleStack();
        stack->holdsUp = [&](const Box3&) { return held.load(); };
        Driver app;
        app.show(stack);
        QStringList said;
        const auto& status = find<QLabel>(app.window, "previewStatus");
        connect(&app.workspace.previewer, &Previewer::progressed, &status, [&] { said << status.text(); });
        app.addStep("fft");
        app.settle();
        QVERIFY2(said.contains("Planning a Fourier transform of 9 x 48 x 60…"), qPrintable(said.join('|')));

        app.runMenuCommand("undo");
        held = true;
        app.addStep("threshold");
        waitUntil([&] { return stack->readsWaiting > 0; });
        app.press({"Esc"});
        held = false;
        QVERIFY(!app.workspace.previewer.busy() && !find(app.window, "preview").property("checked").toBool());
    }

    void savesAndOpensAPipeline() {
        Driver app;
        app.show(speckleStack());
        click(find(app.window, "preview"));
        type(find(app.addStep("gaussian"), "sigma"), "0.75");
        click(find(app.addStep("median"), "enabled"));
        const Pipeline saved = app.workspace.document.pipeline();
        app.runFileCommand("Save Pipeline…", app.file("steps"));
        QVERIFY(!app.workspace.document.hasUnsavedSteps());

        QFile broken(app.file("broken.json"));
        QVERIFY(broken.open(QIODevice::WriteOnly) && broken.write("{\"steps\": [") > 0 && broken.flush());
        app.drop(broken.fileName());
        QVERIFY(app.message().startsWith("Could not open the pipeline"));
        QVERIFY(app.workspace.document.pipeline() == saved);

        app.addStep("mean");
        app.runFileCommand("Open Pipeline…", app.file("steps.json"));
        click(find(app.window, "Replace"));
        QVERIFY(app.workspace.document.pipeline() == saved);
        QCOMPARE(find<QLineEdit>(find(app.window, "gaussian")).text(), "0.75");
    }
};

const bool kPipelineTestAdded = addSuite<PipelineTest>("pipeline");

}  // namespace voxkiln

#include "pipeline_test.moc"
