#include "core/jobs/export.h"

#include "core/formats/open.h"
#include "core/volume/memory_source.h"
#include "tests/io/support.h"

namespace voxkiln {
namespace {

/// Fails at its last time point, when most of the file is written.
class FailingSource final : public Source {
public:
    explicit FailingSource(const Shape& shape) : info_(VolumeInfo::of(shape, DType::UInt8)) {}

    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override { return "failing"; }

private:
    void readFrame(Frame frame, const Box3& /*box*/, int /*level*/,
                   std::span<std::byte> /*out*/) const override {
        if (frame.t + 1 == info_.shape.t) {
            throw FileError("unreadable");
        }
    }

    VolumeInfo info_;
};

Node nodeOf(const std::shared_ptr<const Source>& source) {
    return {.info = source->info(), .source = source};
}

class Export : public FolderTest {
protected:
    void expectOnlyTheEarlierFile() const {
        EXPECT_EQ(fileCount(), 1);
        EXPECT_EQ(readSmallFile(request.path, 100), "earlier");
    }

    std::shared_ptr<const Source> source =
        std::make_shared<MemorySource>(randomVolume(VolumeInfo::of({3, 2, {4, 5, 6}}, DType::Int16)));
    ExportRequest request{.path = folder() / "out.tif", .overwrite = true};
};

TEST_F(Export, WritesABoxOfAllFiveAxes) {
    request.box = Box{{1, 3}, {1, 2}, Box3::at({1, 2, 3}, {2, 2, 3})};
    exportResult(nullptr, nodeOf(source), request);
    EXPECT_TRUE(sameVoxels(openSource(request.path)->readAll(), source->read(*request.box)));
    EXPECT_EQ(fileCount(), 1);
}

TEST_F(Export, RefusesABoxOutsideTheResult) {
    request.box = Box{{0, 4}, {0, 1}, Box3::of({1, 1, 1})};
    EXPECT_THROW(exportResult(nullptr, nodeOf(source), request), UsageError);
    EXPECT_EQ(fileCount(), 0);
}

TEST_F(Export, AFailureKeepsTheEarlierFile) {
    writeFileAtomically(request.path, "earlier");
    EXPECT_THROW(
        exportResult(nullptr, nodeOf(std::make_shared<FailingSource>(Shape{9, 1, {2, 3, 4}})), request),
        FileError);
    expectOnlyTheEarlierFile();
}

TEST_F(Export, CancellingKeepsTheEarlierFile) {
    writeFileAtomically(request.path, "earlier");
    std::stop_source stop;
    const JobControl control{stop.get_token(), [&](const Progress&) { stop.request_stop(); }};
    EXPECT_THROW(exportResult(nullptr, nodeOf(source), request, control), Cancelled);
    expectOnlyTheEarlierFile();
}

TEST_F(Export, AFileThatAppearsMeanwhileIsKept) {
    request.overwrite = false;
    const JobControl control{{}, [&](const Progress&) { writeFileAtomically(request.path, "earlier"); }};
    EXPECT_THROW(exportResult(nullptr, nodeOf(source), request, control), FileError);
    expectOnlyTheEarlierFile();
}

TEST_F(Export, AResultLargerThanTheDiskIsRefusedUnread) {
    try {
        exportResult(nullptr,
                     nodeOf(std::make_shared<FailingSource>(Shape{1, 1, {1 << 16, 1 << 17, 1 << 17}})),
                     request);
        FAIL();
    } catch (const FileError& error) {
        EXPECT_NE(std::string(error.what()).find("needs 1 PiB"), std::string::npos) << error.what();
    }
}

}  // namespace
}  // namespace voxkiln
