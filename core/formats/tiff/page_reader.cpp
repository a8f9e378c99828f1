#include "core/formats/tiff/page_reader.h"

#include <cstring>

#include "core/formats/tiff/decoder.h"

namespace voxkiln {
namespace {

/// Short strips are decoded in bands of at least this size, which pays for setting up the decoder.
constexpr std::int64_t kSmallestBandBytes = 64 << 10;

/// The parts of a ChunkIndex, which names a tile or a band of strips.
enum BandKey { kBandPage, kBandSamplePlane, kBandTop, kBandLeft };

std::int64_t bandHeight(const TiffPage& page) {
    const std::int64_t chunkBytes = page.chunkRowBytes() * page.chunkHeight;
    return page.chunkHeight * (page.tiled ? 1 : divideRoundingUp(kSmallestBandBytes, chunkBytes));
}

/// Widens `count` samples of fewer than 16 bits, which TIFF packs from the highest bit of each byte down.
void unpack(const std::byte* row, std::int64_t first, std::int64_t step, std::int64_t count, int bits,
            std::byte* out) {
    for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t begin = (first + i * step) * bits;
        const std::int64_t end = begin + bits;
        std::uint32_t window = 0;
        for (std::int64_t at = begin / 8; at < divideRoundingUp(end, 8); ++at) {
            window = window << 8 | std::to_integer<std::uint32_t>(row[at]);
        }
        const auto value = static_cast<std::uint16_t>(window >> (roundUp(end, 8) - end) & ((1U << bits) - 1));
        if (bits > 8) {
            std::memcpy(out + 2 * i, &value, sizeof(value));
        } else {
            out[i] = static_cast<std::byte>(value);
        }
    }
}

/// Copies what a decoded band has of a rectangle of one sample.
void copyFromBand(const TiffPage& page, const ChunkIndex& band, std::span<const std::byte> decoded,
                  std::int64_t sample, Range rows, Range columns, std::span<std::byte> out) {
    const int bits = page.format.bits;
    const std::int64_t voxelBytes = divideRoundingUp(bits, 8);
    const std::int64_t step = page.samplesPerChunk();
    const std::int64_t top = band[kBandTop];
    const std::int64_t bottom = std::min(top + bandHeight(page), rows.end);
    const std::int64_t left = std::max(band[kBandLeft], columns.begin);
    const std::int64_t count = std::min(band[kBandLeft] + page.chunkWidth, columns.end) - left;
    const std::int64_t first = (left - band[kBandLeft]) * step + (page.planar ? 0 : sample);
    for (std::int64_t y = std::max(top, rows.begin); y < bottom; ++y) {
        const std::byte* row = &decoded[(y - top) * page.chunkRowBytes()];
        std::byte* to = &out[((y - rows.begin) * columns.size() + left - columns.begin) * voxelBytes];
        if (bits % 8 == 0) {
            copyValues(row + first * voxelBytes, step, to, 1, count, voxelBytes);
        } else {
            unpack(row, first, step, count, bits, to);
        }
    }
}

void readRawPage(const TiffBytes& file, const TiffPage& page, std::int64_t sample, Range rows, Range columns,
                 std::span<std::byte> out) {
    const std::int64_t voxelBytes = page.format.bits / 8;
    const std::int64_t step = page.samplesPerChunk();
    const std::int64_t rowBytes = page.chunkRowBytes();
    const std::uint64_t start = *page.rawOffset + rows.begin * rowBytes + columns.begin * step * voxelBytes +
                                sample * (page.planar ? page.format.height * rowBytes : voxelBytes);
    readRows(file.bytes(), {start, rowBytes, step, rows.size(), columns.size(), voxelBytes}, out);
    if (file.byteOrder() != std::endian::native) {
        swapBytes(out, page.format.holdsHalves() ? 2 : componentSize(page.format.dtype().value()));
    }
}

}  // namespace

PageReader::PageReader(std::vector<std::filesystem::path> files, const TiffPage& typical)
    : files_(std::move(files)),
      first_(std::make_shared<const TiffBytes>(files_.front())),
      // A row of chunks, not a page: pages can be larger than RAM.
      cache_(ChunkCache::capacityFor(static_cast<double>(typical.chunkRowBytes() * typical.chunkHeight) *
                                     static_cast<double>(typical.chunkAt(0, typical.chunkHeight, 0)))) {}

std::shared_ptr<const TiffBytes> PageReader::open(const TiffPage& page) const {
    return page.file == 0 ? first_ : std::make_shared<const TiffBytes>(files_[page.file]);
}

void PageReader::read(const std::map<std::int64_t, PageRequest>& requests, Range rows, Range columns) const {
    std::vector<ChunkIndex> bands;
    for (const auto& [key, request] : requests) {
        const TiffPage& page = request.page;
        const std::int64_t height = bandHeight(page);
        for (const auto& [sample, out] : request.samples) {
            if (page.rawOffset) {
                readRawPage(*open(page), page, sample, rows, columns, out);
                continue;
            }
            for (std::int64_t top = rows.begin / height * height; top < rows.end; top += height) {
                for (std::int64_t left = columns.begin / page.chunkWidth * page.chunkWidth;
                     left < columns.end; left += page.chunkWidth) {
                    bands.push_back({key, page.planar ? sample : 0, top, left});
                }
            }
            if (!page.planar) {
                break;  // these bands hold all samples
            }
        }
    }
    if (bands.empty()) {
        return;
    }
    const auto decode = [&](const ChunkIndex& band) {
        const TiffPage& page = requests.at(band[kBandPage]).page;
        const std::int64_t height = std::min(bandHeight(page), page.format.height - band[kBandTop]);
        return decodeChunks(*open(page), page,
                            page.chunkAt(band[kBandSamplePlane], band[kBandTop], band[kBandLeft]),
                            divideRoundingUp(height, page.chunkHeight));
    };
    const auto use = [&](const ChunkIndex& band, std::span<const std::byte> decoded) {
        const PageRequest& request = requests.at(band[kBandPage]);
        for (const auto& [sample, out] : request.samples) {
            if (!request.page.planar || sample == band[kBandSamplePlane]) {
                copyFromBand(request.page, band, decoded, sample, rows, columns, out);
            }
        }
    };
    cache_.forEach(
        bands.size(), [&](std::size_t item) { return bands[item]; }, decode, use);
}

}  // namespace voxkiln
