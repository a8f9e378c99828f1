#include "core/base/text.h"
#include "core/formats/tiff/stack.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

constexpr std::uint16_t kLsmInfoTag = 34412;
constexpr std::uint64_t kLsmWrap = std::uint64_t{1} << 32;

/// Zeiss's CZ_LSMINFO record, which has grown from version to version.
class LsmRecord {
public:
    enum Offset : std::uint32_t {
        kSize = 4,
        kHeight = 12,
        kDepth = 16,
        kTimePoints = 24,
        kVoxelWidth = 40,
        kChannelColours = 108,
        kPositions = 264,
        kMosaicTiles = 268,
    };

    LsmRecord(const TiffFile& file, std::uint64_t offset) : file_(file), offset_(offset) {}

    /// 0 if this version lacks it.
    std::int64_t number(Offset at) const {
        return at + 4 <= file_.numberAt<std::uint32_t>(offset_ + kSize)
                   ? file_.numberAt<std::uint32_t>(offset_ + at)
                   : 0;
    }

    std::optional<double> step(Axis axis) const {
        return toMicrometres(file_.numberAt<double>(offset_ + kVoxelWidth + sizeof(double) * (kX - axis)),
                             "m");
    }

    void addChannels(std::size_t channels, FileContents& contents) const {
        const std::uint64_t start = number(kChannelColours);
        constexpr std::uint32_t kLargestBlock = 1 << 20;
        const std::uint32_t size =
            start != 0 && file_.holds(start, 4) ? file_.numberAt<std::uint32_t>(start) : 0;
        if (size > kLargestBlock || !file_.holds(start, size)) {
            return;
        }
        // Its size, the counts of colours and of names, and the offsets of both.
        const std::string block = file_.bytesAt(start, size);
        const auto word = [&](std::size_t at) -> std::size_t {
            return at + 4 <= block.size() ? file_.numberIn<std::uint32_t>(block, at) : 0;
        };
        for (std::size_t c = 0; c < channels && word(4) >= channels; ++c) {
            const std::size_t bgr = word(word(12) + 4 * c) & 0xFFFFFF;
            const Colour colour{static_cast<std::uint8_t>(bgr), static_cast<std::uint8_t>(bgr >> 8),
                                static_cast<std::uint8_t>(bgr >> 16)};
            contents.channelColours.push_back(bgr == 0 ? std::nullopt : std::optional(colour));
        }
        for (std::size_t c = 0, at = word(16); c < std::min(channels, word(8)) && at + 4 < size; ++c) {
            const std::string name = block.substr(at + 4, word(at));
            contents.channelNames.push_back(validUtf8(name.substr(0, name.find('\0'))));
            at += 4 + word(at);
        }
    }

private:
    const TiffFile& file_;
    std::uint64_t offset_;
};

/// LSM states the size of a strip before compression, and its offsets start again from 0 every 4 GiB.
/// The pages are listed position by position, but their data were written time point by time point.
void correctLsmStrips(const TiffFile& file, std::int64_t positions, std::int64_t times,
                      std::vector<TiffPage>& pages) {
    const TiffPage& typical = pages.front();
    const bool wraps =
        file.size() > kLsmWrap || (!typical.compressed && typical.format.bytes() > kLsmWrap / pages.size());
    if (!wraps && !typical.compressed) {
        return;
    }
    const std::int64_t depth = std::ssize(pages) / positions / times;
    std::uint64_t previous = 0;
    for (std::int64_t written = 0; written < std::ssize(pages); ++written) {
        const std::int64_t position = written / depth % positions;
        const std::int64_t time = written / depth / positions;
        TiffPage& page = pages[(position * times + time) * depth + written % depth];
        const TiffDirectory directory(file, page.directory);
        std::vector<TiffChunk> strips = chunksOf(directory, page, 0, page.chunkCount());
        for (TiffChunk& strip : strips) {
            if (wraps && strip.bytes != 0) {
                strip.offset += previous / kLsmWrap * kLsmWrap;
                strip.offset += strip.offset < previous ? kLsmWrap : 0;
                previous = strip.offset;
            }
            if (page.compressed && strip.bytes != 0 && strip.offset < file.size()) {
                // LZW can grow by half, and stops when it has enough.
                strip.bytes = std::min<std::uint64_t>(page.chunkRowBytes() * page.chunkHeight * 8 / 5 + 16,
                                                      file.size() - strip.offset);
            }
        }
        page.correctedChunks = std::move(strips);
        locateData(directory, page);
    }
}

}  // namespace

std::optional<TiffStack> readLsmStack(const TiffFile& file, int series) {
    const std::optional<TiffField> field = file.first().field(kLsmInfoTag);
    if (!field) {
        return std::nullopt;
    }
    const LsmRecord record(file, field->offset);
    std::vector<TiffPage> pages = imagePages(file);
    if (pages.front().format.height != record.number(LsmRecord::kHeight)) {
        correctLsmStrips(file, 1, 1, pages);
        return readPlainStack(file, series, pages);  // a line scan, whose rows are Z or time
    }
    TiffStack stack{
        {.t = record.number(LsmRecord::kTimePoints), .z = record.number(LsmRecord::kDepth), .order = "TZC"}};
    requireValidGrid(file.path(), stack.grid);
    const std::int64_t planes = stack.grid.count();
    // Stage positions and the tiles of a mosaic follow one another.
    const auto stated = [&](LsmRecord::Offset at) {
        return std::clamp<std::int64_t>(record.number(at), 1, kMostTiffPages);
    };
    const std::int64_t positions = std::max(stated(LsmRecord::kPositions) * stated(LsmRecord::kMosaicTiles),
                                            divideRoundingUp(std::ssize(pages), planes));
    if (std::ssize(pages) < positions * planes) {
        throw missingPlanes(file.path(), pages.size(), positions * planes);
    }
    if (file.brokenOff()) {
        throw cannotRead(file.path(), "the file is cut short or damaged");
    }
    requireSeries(file.path(), series, positions);
    correctLsmStrips(file, positions, stack.grid.t, pages);
    stack.pages.assign(pages.begin() + series * planes, pages.begin() + (series + 1) * planes);

    std::vector<std::string> names;
    while (std::ssize(names) < positions) {
        names.push_back("Position " + std::to_string(names.size() + 1));
    }
    stack.contents.setSeries(std::move(names), series);
    for (const Axis axis : kAxes) {
        stack.contents.spacing[axis] = record.step(axis);
    }
    record.addChannels(pages.front().format.samples, stack.contents);
    return stack;
}

}  // namespace voxkiln
