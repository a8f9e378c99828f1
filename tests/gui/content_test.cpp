// Masks, labels, and results whose channels and time points are not the source's.

#include <QComboBox>

#include "core/volume/memory_source.h"
#include "gui/view/slice_view.h"
#include "gui/view/volume_view.h"
#include "tests/gui/formula_source.h"
#include "tests/gui/view_driver.h"

namespace voxkiln {
namespace {

const Vector3 kFirstBlock{4, 14, 18};
const Vector3 kSecondBlock{4, 32, 42};
const Vector3 kBesideBlocks{4, 14, 42};

/// Channel 0 is red, and has two blocks with the values 1 and 2. Channel 1 is green, and 100 + 20 t
/// throughout.
std::shared_ptr<const Source> blocksOnGreen(Content blocks, std::int64_t green = 100) {
    const auto valueAt = [green](Frame frame, Coordinate, Coordinate y, Coordinate x) -> std::int64_t {
        const auto isIn = [&](const Vector3& block) {
            return std::abs(static_cast<double>(y) - block[kY]) < 6 &&
                   std::abs(static_cast<double>(x) - block[kX]) < 6;
        };
        if (frame.c == 1) {
            return green + 20 * frame.t;
        }
        return isIn(kFirstBlock) ? 1 : isIn(kSecondBlock) ? 2 : 0;
    };
    const Volume voxels =
        FormulaSource({.t = 3, .c = 2, .space = {9, 48, 60}}, {0.1, 0.5, 0.5}, valueAt).readAll();
    VolumeInfo info = voxels.info();
    info.content = PerChannel<Content>(std::vector{blocks, Content::Intensity});
    info.channelColours = {Colour{255, 0, 0}, Colour{0, 255, 0}};
    Volume described(info);
    std::ranges::copy(voxels.bytes(), described.bytes().begin());
    return std::make_shared<MemorySource>(described);
}

/// With all of the crop showing the result.
void showBlocks(Driver& app, Content blocks, std::int64_t green = 100) {
    Display& display = app.workspace.display;
    app.show(blocksOnGreen(blocks, green));
    display.setOption(&ViewOptions::split, 0);
    display.setOption(&ViewOptions::crosshair, false);
    display.setFrame({0, 1});
    display.setContrast({0, 255});
    display.setFrame({0, 0});
    app.settle();
}

void runSteps(Driver& app, const std::vector<const char*>& steps) {
    Pipeline pipeline;
    for (const char* step : steps) {
        pipeline.steps.push_back(parseStep(app.workspace.registry, step));
    }
    app.workspace.document.setPipeline(pipeline);
    app.settle();
}

QRgb colourInSlice(const Driver& app, const Vector3& index) {
    const QImage pixels = app.sliceView().grab().toImage();
    return pixels.pixel((app.sliceView().positionOf(index) * pixels.devicePixelRatio()).toPoint());
}

QRgb colourInVolume(const Driver& app, const Vector3& index) {
    const QImage pixels = app.volumePixels();
    return pixels.pixel((app.volumeView().positionOf(index) * pixels.devicePixelRatio()).toPoint());
}

bool haveOtherHues(const QColor& one, const QColor& other) {
    return one.saturation() > 60 && other.saturation() > 60 && std::abs(one.hue() - other.hue()) > 60;
}

}  // namespace

class ContentTest : public QObject {
    Q_OBJECT

private slots:
    void coloursTheObjectsOfSavedLabels() {
        Driver app;
        showBlocks(app, Content::Labels, 0);
        QVERIFY(textIn(app.window).contains("holds labels"));
        for (const auto colourAt : {colourInSlice, colourInVolume}) {
            QVERIFY(haveOtherHues(colourAt(app, kFirstBlock), colourAt(app, kSecondBlock)));
            QVERIFY(isNear(colourAt(app, kBesideBlocks), 0, 0, 0));
        }

        // An object that a step removes is gone from the crop, and a mask is no longer coloured as objects.
        runSteps(app, {"threshold value=1.5 channels=0"});
        for (const auto colourAt : {colourInSlice, colourInVolume}) {
            QVERIFY(isNear(colourAt(app, kFirstBlock), 0, 0, 0));
            QVERIFY(isNear(colourAt(app, kSecondBlock), 255, 0, 0, 3));
        }
    }

    void drawsAMaskBesideIntensities() {
        Driver app;
        showBlocks(app, Content::Mask);
        QVERIFY(isNear(colourInSlice(app, kFirstBlock), 255, 100, 0));

        showBlocks(app, Content::Intensity);
        app.workspace.display.setContrast({0, 1000});
        runSteps(app, {"threshold value=0.5 channels=0"});
        for (const auto colourAt : {colourInSlice, colourInVolume}) {
            QVERIFY(isNear(colourAt(app, kFirstBlock), 255, 100, 0, 3));
            QVERIFY(isNear(colourAt(app, kBesideBlocks), 0, 100, 0, 3));
        }

        // Beside objects, another channel shows its result and nothing of what it was before.
        runSteps(app,
                 {"subtract other=100 channels=1", "threshold value=0.5 channels=0", "label channels=0"});
        QVERIFY(isNear(colourInSlice(app, kBesideBlocks), 0, 0, 0));
        QVERIFY(haveOtherHues(colourInSlice(app, kFirstBlock), colourInSlice(app, kSecondBlock)));
    }

    void followsChannelsThatStepsDropOrReorder() {
        Driver app;
        showBlocks(app, Content::Mask);
        runSteps(app, {"select_channels keep=1"});
        for (const auto colourAt : {colourInSlice, colourInVolume}) {
            QVERIFY(isNear(colourAt(app, kFirstBlock), 0, 100, 0, 3));
        }
        runSteps(app, {"select_channels keep=1,0"});
        QVERIFY(isNear(colourInSlice(app, kFirstBlock), 255, 100, 0));
        QVERIFY(isNear(colourInSlice(app, kBesideBlocks), 0, 100, 0));

        // The table's channel 1 is the source's channel 0.
        runSteps(app, {"select_channels keep=1,0", "label channels=1", "measure channels=1"});
        QCOMPARE(app.workspace.tableLink.marks().size(), 2U);
        app.workspace.tableLink.select({1});
        QCOMPARE(app.workspace.display.frame().c, 0);
    }

    void offersEachResultOfOneChannel() {
        Driver app;
        showBlocks(app, Content::Intensity);
        runSteps(app,
                 {"select_channels id=green keep=1", "threshold value=50", "merge_channels other=green"});
        QCOMPARE(app.preview().volume.at({}, {}), 1);
        QCOMPARE(find<QComboBox>(app.window, "Component").currentText(), "Show result channel 0 (mask)");
        choose(find(app.window, "Component"), "Show result channel 1");
        app.settle();
        QVERIFY(isNear(colourInSlice(app, kFirstBlock), 0, 100, 0));
    }

    void showsAProjectionOfTimeAtEveryTimePoint() {
        Driver app;
        showBlocks(app, Content::Mask);
        runSteps(app, {"project axis=t"});
        for (const std::int64_t time : {0, 1}) {
            app.workspace.display.setFrame({time, 0});
            app.settle();
            QVERIFY(isNear(colourInSlice(app, kBesideBlocks), 0, 140, 0));
        }
    }
};

const bool kContentTestAdded = addSuite<ContentTest>("content");

}  // namespace voxkiln

#include "content_test.moc"
