#include <algorithm>

#include "core/formats/tiff/lsm_record.h"

namespace voxkiln {
namespace {

constexpr std::uint16_t kLsmInfoTag = 34412;
constexpr std::uint64_t kLsmWrap = std::uint64_t{1} << 32;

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
    record.describe(series, positions, stack);
    return stack;
}

}  // namespace voxkiln
