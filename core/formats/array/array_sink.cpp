#include "core/formats/array/array_sink.h"

#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/store/bytes.h"
#include "core/volume/raw_layout.h"

namespace voxkiln {
namespace {

constexpr std::uint64_t kArrayBlockBytes = 1 << 20;

/// One channel's share of a block: enough for a write to be worth its call, unless the block would be huge.
std::uint64_t shareOfBlock(const VolumeInfo& info) {
    const std::uint64_t block = std::clamp<std::uint64_t>(info.shape.c << 15, kArrayBlockBytes, 16 << 20);
    return block / info.shape.c / byteSize(info.dtype) * byteSize(info.dtype);
}

}  // namespace

ArraySink::ArraySink(const std::filesystem::path& path, const VolumeInfo& volume, Channels channels,
                     std::uint64_t headerBytes)
    : FileSink(volume),
      path_(path),
      file_(path, RandomAccessFile::Mode::Write),
      channels_(volume.shape.c > 1 ? channels : Channels::Last),
      offset_(headerBytes) {}

std::vector<std::string> ArraySink::finish(const std::string& provenance) {
    if (channels_ == Channels::Interleaved) {
        interleaveBlocks();
    }
    const std::string text = header(provenance);
    if (text.size() > offset_) {
        moveArray(text.size());
    }
    file_.write(0, std::as_bytes(std::span(text)));
    return notices();
}

void ArraySink::writeFrame(Frame frame, const Box3& box, std::span<const std::byte> voxels) {
    if (channels_ == Channels::Interleaved) {
        writeIntoBlocks(frame, box, voxels);
        return;
    }
    // Each voxel counts as that many bytes along x.
    const auto valueBytes = static_cast<std::int64_t>(voxels.size() / box.voxels());
    Shape bytes{info().shape.c, info().shape.t, info().shape.space};
    bytes.space[kX] *= valueBytes;
    Box3 part = box;
    part[kX] = {box[kX].begin * valueBytes, box[kX].end * valueBytes};
    forEachRun(VolumeInfo::of(bytes, DType::UInt8), {frame.c, frame.t}, part, [&](const ByteRun& run) {
        file_.write(offset_ + run.inWhole, voxels.subspan(run.inBox, run.size));
    });
}

// Putting each channel between the others as it comes would rewrite the file once for each. So the file is
// cut into blocks of whole voxels, which hold one channel after another until the end.
void ArraySink::writeIntoBlocks(Frame frame, const Box3& box, std::span<const std::byte> voxels) {
    const Shape& shape = info().shape;
    const VolumeInfo channel = VolumeInfo::of({shape.t, 1, shape.space}, info().dtype);
    const std::uint64_t share = shareOfBlock(info());
    forEachRun(channel, {frame.t, 0}, box, [&](const ByteRun& run) {
        for (std::uint64_t done = 0; done < run.size;) {
            const std::uint64_t inBlock = (run.inWhole + done) % share;
            const std::uint64_t start = run.inWhole + done - inBlock;
            const std::uint64_t size = std::min(share - inBlock, run.size - done);
            file_.write(
                offset_ + start * shape.c + frame.c * std::min(share, channel.bytes() - start) + inBlock,
                voxels.subspan(run.inBox + done, size));
            done += size;
        }
    });
}

void ArraySink::interleaveBlocks() {
    const std::size_t channels = info().shape.c;
    const std::size_t valueBytes = byteSize(info().dtype);
    const std::uint64_t blockBytes = shareOfBlock(info()) * channels;
    std::vector<std::byte> apart;
    std::vector<std::byte> together;
    for (std::uint64_t start = 0; start < info().bytes(); start += blockBytes) {
        throwIfCancelled();
        apart.resize(std::min(blockBytes, info().bytes() - start));
        together.resize(apart.size());
        file_.read(offset_ + start, apart);
        transposeValues(apart, together, channels, valueBytes);
        file_.write(offset_ + start, together);
    }
}

void ArraySink::moveArray(std::uint64_t offset) {
    std::vector<std::byte> block;
    for (std::uint64_t left = fileSize(path_) - offset_; left > 0;) {
        throwIfCancelled();
        block.resize(std::min(left, kArrayBlockBytes));
        left -= block.size();
        file_.read(offset_ + left, block);
        file_.write(offset + left, block);
    }
    offset_ = offset;
}

std::vector<std::string> ArraySink::notices() const {
    std::vector<std::string> unknown;
    for (const Axis axis : kAxes) {
        if (!info().spacing[axis] && info().shape.space[axis] > 1) {
            unknown.push_back(axisName(axis));
        }
    }
    if (unknown.empty() || info().spacing == Spacing{}) {
        return {};
    }
    return {"The voxel size along " + join(unknown, " and ") +
            " is unknown; other programs will show it as 1 um."};
}

void requireAxesUpTo(std::int64_t limit, const std::string& format, const Shape& shape) {
    const std::int64_t longest =
        std::max({shape.t, shape.c, shape.space[kZ], shape.space[kY], shape.space[kX]});
    if (longest > limit) {
        throw UsageError("the result has an axis of " + std::to_string(longest) + ", and the limit for " +
                         format + " is " + std::to_string(limit) + "; write .tif or .nrrd");
    }
}

void requireFitsArray(const VolumeInfo& info) {
    // ITK stores the two parts where it would store the channels.
    if (info.dtype == DType::Complex64 && info.shape.c > 1) {
        throw UsageError("this format cannot hold several complex channels; write .ome.tif");
    }
}

}  // namespace voxkiln
