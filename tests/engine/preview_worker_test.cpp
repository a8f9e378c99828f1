// The preview's thread and the one that asks, without a window, so that the thread sanitizer can watch them.

#include <QCoreApplication>
#include <QEventLoop>

#include "core/volume/memory_source.h"
#include "gui/model/preview/previewer.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

class PreviewWorker : public ::testing::Test {
protected:
    PreviewRequest requestFor(int size) const {
        const auto graph = std::make_shared<const Graph>(
            registry(), pipelineOf({"maximum size=3", "maximum size=" + std::to_string(size)}), source_);
        return {.graph = graph,
                .node = &graph->result(),
                .device = chosenDevice(),
                .channels = {0},
                .crop = crop_};
    }

    static void settle(const Previewer& previewer) {
        while (previewer.busy()) {
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
    }

    ::testing::AssertionResult shows(const Previewer& previewer, std::int64_t size) const {
        if (!previewer.preview()) {
            return ::testing::AssertionFailure() << "there is no preview: " << previewer.problem();
        }
        // Two maxima in a row are one with the windows added.
        const reference::Array expected = reference::windowFilter(
            reference::Array::of(input_), {size + 2, size + 2, size + 2}, {}, reference::maximumOf);
        return hasSameBits(previewer.preview()->volume, cropOf(volumeOf(expected, DType::UInt16), crop_));
    }

    int argumentCount_ = 0;
    QCoreApplication application_{argumentCount_, nullptr};
    Volume input_ = randomVolume({.space = {6, 12, 14}}, DType::UInt16);
    std::shared_ptr<const Source> source_ = std::make_shared<MemorySource>(input_);
    Box3 crop_ = Box3::at({1, 2, 3}, {4, 8, 9});
};

TEST_F(PreviewWorker, ShowsTheLastOfManyRequestsAndEndsInTheMiddleOfOne) {
    Previewer previewer;
    for (int drag = 0; drag < 60; ++drag) {
        previewer.request(requestFor(1 + drag % 4 * 2));
        QCoreApplication::processEvents();
        if (drag % 7 == 3) {
            previewer.clear();
        } else if (drag % 10 == 0) {
            settle(previewer);
            EXPECT_TRUE(shows(previewer, 1 + drag % 4 * 2));
        }
    }
    previewer.request(requestFor(3));
    settle(previewer);
    EXPECT_TRUE(shows(previewer, 3));
    previewer.request(requestFor(5));
}

}  // namespace
}  // namespace voxkiln::testing
