#include <tiff.h>

#include "core/formats/tiff/sink.h"
#include "core/volume/raw_layout.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kRoomForProvenance = 12 << 10;
constexpr std::int64_t kDiskBlock = 4096;

/// The file is: header, directories, their longer values, then all planes without gaps, as ImageJ demands.
/// So every voxel has its place from the start.
class RawTiffSink final : public TiffSink {
public:
    RawTiffSink(const std::filesystem::path& path, const VolumeInfo& volume, TiffDialect dialect)
        : TiffSink(path, volume, dialect),
          plane_(
              VolumeInfo::of({.space = {1, volume.shape.space[kY], volume.shape.space[kX]}}, volume.dtype)),
          valuesOffset_(DirectoryWriter::kHeaderBytes + directoryBytes()),
          dataOffset_(roundUp(static_cast<std::int64_t>(valuesOffset_ + valueBytes("")) + kRoomForProvenance,
                              kDiskBlock)) {}

    std::vector<std::string> finish(const std::string& provenance) override {
        const std::uint64_t dataEnd = dataOffset_ + info().bytes();
        const std::uint64_t bytes = valueBytes(provenance);
        const std::uint64_t values =
            valuesOffset_ + bytes <= dataOffset_ ? valuesOffset_ : dataEnd + dataEnd % 2;
        return writeDirectories({DirectoryWriter::kHeaderBytes, values, std::max(dataEnd, values + bytes)},
                                provenance);
    }

private:
    void writeFrame(Frame frame, const Box3& box, std::span<const std::byte> voxels) override {
        Box3 part = box;
        part[kZ] = {0, 1};
        const std::size_t partBytes = voxels.size() / box[kZ].size();
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
            const std::uint64_t start = dataOffset_ + pageOf(frame, z) * plane_.bytes();
            forEachRun(plane_, {}, part, [&](const ByteRun& run) {
                file().write(start + run.inWhole,
                             voxels.subspan((z - box[kZ].begin) * partBytes + run.inBox, run.size));
            });
        }
    }

    void describeStrips(std::int64_t page, DirectoryWriter& writer) const override {
        writer.setShort(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
        writer.setLong(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(plane_.shape.space[kY]));
        writer.setSizes(TIFFTAG_STRIPOFFSETS, std::array{dataOffset_ + page * plane_.bytes()});
        writer.setSizes(TIFFTAG_STRIPBYTECOUNTS, std::array{plane_.bytes()});
    }

    VolumeInfo plane_;
    std::uint64_t valuesOffset_;
    std::uint64_t dataOffset_;
};

}  // namespace

std::unique_ptr<FileSink> createRawTiff(const std::filesystem::path& path, const VolumeInfo& info,
                                        TiffDialect dialect) {
    return std::make_unique<RawTiffSink>(path, info, dialect);
}

}  // namespace voxkiln
