#include "core/formats/voxel_reader.h"

namespace voxkiln {
namespace {

class SourceWithReader final : public FileSource {
public:
    SourceWithReader(const std::filesystem::path& path, int series, FileContents contents, VoxelReader reader)
        : FileSource(path, std::to_string(series), std::move(contents)), reader_(std::move(reader)) {}

private:
    std::vector<std::filesystem::path> companionsOf(Frame frame, const Box3& box,
                                                    int /*level*/) const override {
        return reader_.filesOf ? reader_.filesOf(frame, box) : contents().companions;
    }

    void readVoxels(Frame frame, const Box3& box, int level, std::span<std::byte> out) const override {
        reader_.read(frame, box, level, out);
    }

    VoxelReader reader_;
};

}  // namespace

VoxelReader VoxelReader::ofPictures(const std::filesystem::path& file, const FileContents& contents,
                                    const Shape& picture, ChunkCache::Decode decode) {
    const auto lengthsOf = [](const Shape& shape) {
        return std::vector{shape.t, shape.c, shape.space[kZ], shape.space[kY], shape.space[kX]};
    };
    ChunkGrid grid{
        "TCZYX", lengthsOf(contents.shape), lengthsOf(picture), byteSize(contents.dtype), {0, 2, 3, 4, 1}};
    const auto array = std::make_shared<const ChunkedArray>(file, std::move(grid), std::move(decode));
    return {[array](Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) {
        array->read(frame, box, out);
    }};
}

std::unique_ptr<FileSource> openWithReader(const std::filesystem::path& path, int series,
                                           FileContents contents, VoxelReader reader) {
    return std::make_unique<SourceWithReader>(path, series, std::move(contents), std::move(reader));
}

}  // namespace voxkiln
