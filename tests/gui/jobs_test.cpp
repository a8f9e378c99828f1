// The tutorials in docs/tutorials, from a file to a table or a figure. job_specimens.py says what is true.

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QSpinBox>
#include <QTableView>

#include "gui/view/volume_view.h"
#include "tests/gui/job_driver.h"

namespace voxkiln {
namespace {

Index3 nucleusAt(std::int64_t number) {
    return {10, 24 + 40 * (number / 4), 24 + 38 * (number % 4)};
}

void waitForSketch() {
    waitUntil([] { return !find<QLabel>(topDialog(), "sketch").pixmap().isNull(); });
}

}  // namespace

class JobsTest : public QObject {
    Q_OBJECT

private slots:
    void countsNucleiAndCorrectsThem() {
        JobDriver app;
        app.open(app.specimen("nuclei", "nuclei.ome.tif"));
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, find(app.window, "Merge"));
        app.run("preset count-nuclei");
        const auto count = [&] { return app.column("label").size(); };
        const auto labelAt = [&](const Index3& voxel) { return app.preview().volume.at({}, voxel); };
        QCOMPARE(count(), 11U);

        app.use("Delete");
        app.clickVoxel(nucleusAt(0));
        QCOMPARE(count(), 10U);
        app.use("Merge");
        app.clickVoxel(nucleusAt(5));
        app.clickVoxel(nucleusAt(6));
        QCOMPARE(labelAt(nucleusAt(5)), labelAt(nucleusAt(6)));
        app.use("Split");
        app.clickVoxel(nucleusAt(5));
        app.clickVoxel(nucleusAt(6));
        QCOMPARE(count(), 10U);
        app.run("undo");
        QCOMPARE(count(), 9U);
        app.run("redo");
        app.use("Paint");
        app.stroke({10, 100, 130}, {10, 108, 146});
        QCOMPARE(count(), 11U);
        app.photograph("correct-objects");
        app.use("Erase");
        app.stroke({10, 100, 146}, {10, 108, 146});
        QVERIFY(labelAt({10, 100, 130}) > 0 && labelAt({10, 108, 146}) == 0);
        app.use("Erase");

        app.use("Plot");
        QCOMPARE(app.plot().chart().xTitle, "volume (µm³)");
        choose(find(app.window, "Up"), "mean");
        const auto* rows = find<QTableView>(app.window).selectionModel();
        const std::vector<double> volumes = app.column("volume_um3");
        const std::vector<double> means = app.column("mean");
        clickAt(app, app.plot(), app.plot().positionOf({volumes[2], means[2]}));
        QCOMPARE(labelAt(app.workspace.display.position()), app.column("label")[2]);
        QVERIFY(rows->isRowSelected(2));
        app.clickVoxel(nucleusAt(10));
        QCOMPARE(app.plot().chart().series.back().y, std::vector{std::ranges::max(means)});
        app.drag(app.plot(), app.plot().positionOf({std::ranges::max(volumes) + 5, 750}),
                 app.plot().positionOf({0, std::ranges::max(means) + 20}));
        QCOMPARE(rows->selectedRows().size(),
                 std::ranges::count_if(means, [](double mean) { return mean > 750; }));
        app.photograph("plot-objects");

        QDialog& dialog = openDialog(app, "Export…");
        click(find(dialog, "Add the result of an earlier step"));
        auto& offers = find<QComboBox>(dialog, "Step");
        choose(offers, offers.itemText(offers.count() - 1));
        click(find(dialog, "Add the result of an earlier step"));
        fill(find(dialog, "File"), app.file("counted.csv"));
        app.finishDialog("Export");
        runPython(R"(import sys, numpy as np, tifffile, glob
table = np.genfromtxt(sys.argv[1] + 'counted.csv', names=True, delimiter=',')
outlines, labels = map(tifffile.imread, sorted(glob.glob(sys.argv[1] + 'counted-correct*')))
assert len(table) == 11 and (np.bincount(labels.ravel())[table['label'].astype(int)] == table['voxels']).all()
assert (outlines == labels)[outlines > 0].all() and outlines[10, 24, 62] == 0 < labels[10, 24, 62])",
                  {app.file("") + "/"});

        app.runFileCommand("Save Project As…", app.file("work.voxkiln"));
        JobDriver again;
        again.drop(app.file("work.voxkiln"));
        QCOMPARE(again.column("volume_um3"), volumes);
        again.workspace.editor.insertAfter(
            "nuclei", parseStep(again.workspace.registry, "filter_objects min_size=1e6"));
        again.settle();
        QVERIFY2(textIn(again.window).contains("Correction 1 (delete) finds no object"),
                 qPrintable(textIn(again.window)));
        again.photograph("lost-corrections");
    }

    void countsSpotsInNucleiAndComparesChannels() {
        JobDriver app;
        const QString input = app.specimen("spots", "fish.ome.tif");
        app.open(input);
        app.run("preset spots-in-nuclei");
        QCOMPARE(app.column("points").size(), 12U);
        for (std::size_t row = 0; row < 12; ++row) {
            const std::int64_t number =
                std::llround(app.column("y")[row]) / 44 * 4 + std::llround(app.column("x")[row]) / 41;
            QCOMPARE(app.column("points")[row], static_cast<double>(number % 5 + 1));
        }
        app.use("Plot");
        QCOMPARE(app.plot().chart().xTitle, "points");
        app.photograph("spots-in-nuclei");

        app.workspace.document.setPipeline({});
        app.run("colocalize");
        const std::vector<std::int64_t> voxels = app.plot().chart().density.value_or(ChannelScatter()).counts;
        QCOMPARE(std::reduce(voxels.begin(), voxels.end()), 21 * 128 * 164);
        runPython(R"(import sys, numpy as np, tifffile
assert abs(np.corrcoef(tifffile.imread(sys.argv[1]).reshape(2, -1))[0, 1] - float(sys.argv[2])) < 1e-5)",
                  {input, QString::number(app.column("pearson").front(), 'g', 9)});
        app.photograph("colocalise");
    }

    void makesATraceAndAMovieOfATimeLapse() {
        JobDriver app;
        app.open(app.specimen("time_lapse", "calcium.ome.tif"));
        app.run("preset steady");
        app.use("Ellipse");
        app.stroke({0, 31, 31}, {0, 49, 49});
        app.use("Box");
        app.stroke({0, 38, 108}, {0, 52, 122});
        app.use("Polygon");
        for (const auto& [y, x] : {std::pair(84, 68), {86, 84}, {101, 75}, {84, 68}}) {
            app.clickVoxel({0, y, x});
        }
        find<QListWidget>(app.window, "Regions").item(0)->setText("Flashing cell");
        QCoreApplication::processEvents();
        app.settle();
        const Chart& chart = app.plot().chart();
        QCOMPARE(chart.xTitle, "time (s)");
        const ChartSeries& flash = chart.series.at(0);
        QCOMPARE(flash.name, "Flashing cell");
        QCOMPARE(flash.x.at(std::ranges::max_element(flash.y) - flash.y.begin()), 16);
        // Uncorrected, these would fall by half.
        for (const int calm : {1, 2}) {
            QVERIFY(std::ranges::min(chart.series.at(calm).y) >
                    0.93 * std::ranges::max(chart.series.at(calm).y));
        }
        clickAt(app, app.plot(), app.plot().positionOf({16, flash.y.at(8)}));
        app.settle();
        QCOMPARE(app.workspace.display.frame().t, 8);
        app.photograph("regions");

        for (const QString name : {"talk.mp4", "talk.gif"}) {
            fill(find(openDialog(app, "Export Movie…"), "File"), app.file(name));
            waitForSketch();
            app.photograph("export-movie");
            app.finishDialog("Export");
        }
        QVERIFY(QFileInfo(app.file("talk.mp4")).size() > 10000);
        runPython(R"(import sys, numpy as np
from PIL import Image, ImageSequence
frames = np.array([np.array(each.convert('L')) for each in ImageSequence.Iterator(Image.open(sys.argv[1]))])
assert frames.shape == (16, 843, 1080) and frames[:, 230:300, 230:300].mean((1, 2)).argmax() in (7, 8, 9)
assert (frames[:, 800:] == 255).sum(2).max(1).min() == round(10 / 41 * 1080))",
                  {app.file("talk.gif")});
    }

    void deconvolvesAndJudges() {
        JobDriver app;
        app.open(app.specimen("beads", "beads.ome.tif"));
        QWidget& card = app.addStep("richardson_lucy");
        app.settle();
        for (const auto& [channel, wavelength] : {std::pair(1, "0.67"), {0, "0.51"}}) {
            app.workspace.display.setFrame({0, channel});
            app.settle();
            QCOMPARE(find<QLineEdit>(find(card, "wavelength")).text(), wavelength);
        }
        const double white = app.preview().channels.at(0).lookIn(app.workspace.display, 0).contrast.high;
        const std::span sharp = app.preview().volume.voxels<float>();
        QVERIFY(1000 * std::ranges::count_if(sharp, [&](float voxel) { return voxel > white; }) <
                std::ssize(sharp));

        app.workspace.display.setSlice(8);
        app.settle();
        const SliceView& view = app.sliceView();
        const auto inWindow = [&](const Vector3& voxel) {
            return view.mapTo(&app.window, view.positionOf(voxel)).toPoint();
        };
        const QPoint end = inWindow({8, 32, 39});
        QTest::mousePress(app.window.windowHandle(), Qt::LeftButton, Qt::ControlModifier,
                          inWindow({8, 32, 9}));
        // A hand aims at what it saw before it pressed.
        app.settle();
        QTest::mouseMove(app.window.windowHandle(), end);
        QTest::mouseRelease(app.window.windowHandle(), Qt::LeftButton, Qt::ControlModifier, end);
        app.settle();
        type(find(app.window, "Profile width"), "3");
        ChartView& profile = app.plot("Profile plot");
        const auto widthOf = [&](int curve) {
            return QString::fromStdString(profile.chart().series.at(curve).name)
                .section(' ', 2, 2)
                .toDouble();
        };
        QVERIFY2(std::abs(widthOf(0) - 2.3548 * 0.12) < 0.01, profile.chart().series.at(0).name.c_str());
        QVERIFY(widthOf(1) > 0 && widthOf(1) < 0.8 * widthOf(0));
        app.hover(profile, profile.positionOf({0.9, 5000}));
        QVERIFY2(textIn(app.window).contains(", before 18"), qPrintable(textIn(app.window)));

        app.run("Ruler");
        choose(find(app.window, "Comparison"), "After only");
        app.clickVoxel({14, 20, 70});
        clickAt(app, app.volumeView(), app.volumeView().positionOf({8, 32, 24}));
        const double length =
            QString::fromStdString(app.workspace.tools.rulerLength()).section(' ', 0, 0).toDouble();
        QVERIFY2(std::abs(length - std::hypot(1.2, 0.72, 2.76)) < 0.06,
                 app.workspace.tools.rulerLength().c_str());
        app.workspace.display.setSlice(8);
        app.settle();
        app.photograph("deconvolve");
    }

    void comparesPublishesAndBatches() {
        JobDriver app;
        const Display& display = app.workspace.display;
        app.open(app.specimen("spots", "stacks/control.ome.tif"));
        const QString treated = app.specimen("two_series", "stacks/treated.ome.tif");
        app.workspace.document.setPipeline({{parseStep(app.workspace.registry, "select_channels keep=0"),
                                             parseStep(app.workspace.registry, "nuclei"),
                                             parseStep(app.workspace.registry, "bin size=1,2,2")}});
        app.settle();
        app.exportTo(app.file("labels.ome.tif"));
        app.workspace.document.setPipeline({});
        app.runFileCommand("Add Layer…", app.file("labels.ome.tif"));
        app.settle();
        app.use("Outlines");
        const SlicePair pair(kZ, app.workspace.pictures.slices[kZ].picture(), nullptr);
        QVERIFY(pair.before(2, toVector(nucleusAt(11))) > 0);
        QVERIFY(pair.before(2, {10, 44, 43}) == 0);

        QDialog& figure = openDialog(app, "Export Figure…");
        fill(find(figure, "File"), app.file("figure.png"));
        click(find(figure, "&Montage: each channel alone, and then all together"));
        fill(find<QSpinBox>(figure), "1500");
        waitForSketch();
        app.photograph("export-figure");
        app.finishDialog("Export");
        const QImage montage(app.file("figure.png"));
        QCOMPARE(montage.width(), 1500);
        const QRgb nucleus = montage.pixel(495 * 62 / 164, montage.height() / 2);
        QVERIFY(qRed(nucleus) > 100 && qGreen(nucleus) == 0);

        app.run("Close Layers");
        app.runFileCommand("Add Layer…", treated);
        app.settle();
        choose(find(app.window, "Comparison"), "Layers side by side");
        app.settle();
        QCOMPARE(display.copies(), 2);
        QCOMPARE(display.look(3).contrast.high, display.look(1).contrast.high);
        app.photograph("layers");
        app.runFileCommand("Save Project As…", app.file("work.voxkiln"));
        app.run("Close Layers");
        app.drop(app.file("work.voxkiln"));
        QCOMPARE(display.copies(), 2);

        app.run("preset spots-in-nuclei");
        click(find(openDialog(app, "Batch…"), "Add a&ll in a folder…"));
        answerFileDialog(app.file("stacks"));
        app.photograph("batch");
        app.finishDialog("Start");
        runPython(R"(import sys, csv, collections
spots = collections.Counter()
for row in csv.DictReader(open(sys.argv[1])):
    spots[row['file'].split('/')[-1], row['series']] += int(row['points'])
assert sorted(spots.values()) == [6, 15, 33], spots)",
                  {app.file("stacks/results/all-stacks.csv")});
    }

    void teachesByPaintingAndCountsAFolder() {
        JobDriver app;
        app.specimen("uneven_cells", "stacks/second.ome.tif", 1);
        app.open(app.specimen("uneven_cells", "stacks/first.ome.tif"));
        QWidget& card = app.addStep("classify");
        app.settle();
        app.stroke({6, 32, 16}, {6, 32, 44});
        app.stroke({6, 92, 120}, {6, 92, 148});
        app.photograph("classify-begun");
        app.use("Background");
        app.stroke({6, 62, 4}, {6, 62, 160});
        const auto classAt = [&](const Index3& voxel) { return app.preview().volume.at({}, voxel); };
        QVERIFY(classAt({6, 32, 82}) == 1 && classAt({6, 122, 108}) == 2);
        type(find(app.window, "Brush width"), "3");
        app.stroke({6, 11, 4}, {6, 11, 160});
        app.stroke({6, 4, 51}, {6, 124, 51});
        app.stroke({1, 4, 114}, {1, 124, 114});
        app.workspace.display.setSlice(6);
        app.settle();
        app.photograph("classify-strokes");
        app.use("Uncertainty");
        QVERIFY(classAt({6, 32, 30}) < 0.1 && app.preview().levels.range.high > 0.9);
        app.photograph("classify-uncertainty");
        app.use("Uncertainty");
        app.use("Save the model, to use it on other stacks");
        answerFileDialog(app.file("cells"));
        QVERIFY(QFile::exists(app.file("cells.vkmodel")));

        choose(find(card, "result"), "mask");
        app.run("label");
        type(find(app.addStep("filter_objects"), "min_size"), "20");
        app.run("measure");
        QCOMPARE(app.column("label").size(), 6U);
        app.photograph("classify-table");
        app.runFileCommand("Save Project As…", app.file("work.voxkiln"));
        click(find(openDialog(app, "Batch…"), "Add a&ll in a folder…"));
        answerFileDialog(app.file("stacks"));
        app.finishDialog("Start");
        runPython(R"(import sys, csv, math
volumes = [float(row['voxels']) for row in csv.DictReader(open(sys.argv[1]))]
true = sum(math.pi * (19**2 - z**2) for z in range(-6, 7))
assert len(volumes) == 12 and all(abs(each / true - 1) < 0.25 for each in volumes), (true, volumes))",
                  {app.file("stacks/results/all-stacks.csv")});

        const std::vector<double> voxels = app.column("voxels");
        app.open(app.file("stacks/second.ome.tif"));
        QVERIFY2(textIn(card).contains("painted on another stack"), qPrintable(textIn(card)));
        type(find(card, "model"), app.file("cells.vkmodel"));
        app.settle();
        QCOMPARE(app.column("label").size(), 6U);
        JobDriver again;
        again.drop(app.file("work.voxkiln"));
        QCOMPARE(again.column("voxels"), voxels);
    }
};

const bool kJobsTestAdded = addSuite<JobsTest>("jobs");

}  // namespace voxkiln

#include "jobs_test.moc"
