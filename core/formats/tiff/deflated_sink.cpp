#include <tiff.h>

#include <atomic>

#include "core/formats/tiff/sink.h"
#include "core/store/chunk_assembler.h"
#include "core/store/codecs.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kDeflatedStripBytes = 256 << 10;
constexpr std::uint64_t kRamForOpenStrips = 64 << 20;
/// Higher levels are several times slower, and gain a few percent on noisy data.
constexpr int kTiffDeflateLevel = 1;

Chunking stripsOf(const VolumeInfo& info) {
    const Index3& size = info.shape.space;
    const auto rowBytes = static_cast<std::int64_t>(size[kX] * byteSize(info.dtype));
    return {info.shape, {1, std::clamp<std::int64_t>(kDeflatedStripBytes / rowBytes, 1, size[kY]), size[kX]}};
}

/// The file is: header, strips in the order in which they became whole, directories, their longer values.
/// Deflate in strips and without a predictor is the one form that ImageJ, Bio-Formats and a bare tifffile
/// all read.
class DeflatedTiffSink final : public TiffSink {
public:
    DeflatedTiffSink(const std::filesystem::path& path, const VolumeInfo& volume, TiffDialect dialect)
        : TiffSink(path, volume, dialect),
          strips_(stripsOf(volume)),
          stripsPerPage_(strips_.count() / pageCount()),
          offsets_(strips_.count()),
          sizes_(strips_.count()),
          assembler_(
              strips_, volume.dtype, kRamForOpenStrips, path.parent_path(),
              [this](std::int64_t number, std::span<const std::byte> voxels) { append(number, voxels); }) {}

    std::vector<std::string> finish(const std::string& provenance) override {
        assembler_.flush();
        if (std::ranges::find(sizes_, 0) != sizes_.end()) {
            throw UsageError("the TIFF cannot be finished before all of its voxels are written");
        }
        const std::uint64_t directories = end_ + end_ % 2;
        const std::uint64_t values = directories + directoryBytes();
        const std::uint64_t listBytes = 2 * sizeof(std::uint32_t) * offsets_.size();
        return writeDirectories({directories, values, values + valueBytes(provenance) + listBytes},
                                provenance);
    }

private:
    void writeFrame(Frame frame, const Box3& box, std::span<const std::byte> voxels) override {
        assembler_.write(frame, box, voxels);
    }

    void append(std::int64_t number, std::span<const std::byte> voxels) {
        const std::vector<std::byte> packed = compress(Codec::Zlib, voxels, kTiffDeflateLevel);
        const Box box = strips_.boxOf(number);
        const std::int64_t strip =
            pageOf(box.frame(0), box.space[kZ].begin) * stripsPerPage_ + number % stripsPerPage_;
        offsets_[strip] = end_.fetch_add(packed.size());
        sizes_[strip] = packed.size();
        file().write(offsets_[strip], packed);
    }

    void describeStrips(std::int64_t page, DirectoryWriter& writer) const override {
        writer.setShort(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
        writer.setLong(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(strips_.chunk[kY]));
        writer.setSizes(TIFFTAG_STRIPOFFSETS,
                        std::span(offsets_).subspan(page * stripsPerPage_, stripsPerPage_));
        writer.setSizes(TIFFTAG_STRIPBYTECOUNTS,
                        std::span(sizes_).subspan(page * stripsPerPage_, stripsPerPage_));
    }

    Chunking strips_;
    std::int64_t stripsPerPage_;
    std::vector<std::uint64_t> offsets_;
    std::vector<std::uint64_t> sizes_;
    std::atomic<std::uint64_t> end_ = DirectoryWriter::kHeaderBytes;
    ChunkAssembler assembler_;  ///< last, so that its threads end first
};

}  // namespace

std::unique_ptr<FileSink> createDeflatedTiff(const std::filesystem::path& path, const VolumeInfo& info,
                                             TiffDialect dialect) {
    return std::make_unique<DeflatedTiffSink>(path, info, dialect);
}

}  // namespace voxkiln
