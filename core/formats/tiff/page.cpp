#include "core/formats/tiff/page.h"

#include <tiffio.h>

#include "core/formats/file_source.h"
#include "core/formats/picture_codecs.h"

namespace voxkiln {
namespace {

/// A strip or tile is decoded in one piece.
constexpr std::int64_t kLargestTiffChunk = std::int64_t{2} << 30;
constexpr std::uint64_t kMostBitsPerSample = 128;

std::vector<std::uint64_t> bitsOfSamples(const TiffDirectory& directory, std::uint64_t samples) {
    const TiffBytes& file = directory.file();
    std::vector<std::uint64_t> bits = directory.numbers(TIFFTAG_BITSPERSAMPLE, 0, samples + 1);
    if (bits.size() == 2 && bits[0] != bits[1] && !file.bigTiff()) {
        // LSM gives the offset of its two numbers, although they would fit in its place.
        const std::uint64_t offset = bits[0] | bits[1] << 16;
        if (file.holds(offset, 4)) {
            bits = {file.numberAt<std::uint16_t>(offset), file.numberAt<std::uint16_t>(offset + 2)};
        }
    }
    bits.resize(std::clamp<std::size_t>(bits.size(), 1, samples), 1);
    return bits;
}

const char* whatIsUnsupported(const TiffDirectory& directory, const TiffPage& page) {
    const auto compression = static_cast<std::uint16_t>(directory.number(TIFFTAG_COMPRESSION, 0));
    const bool isPicture = pictureCodecOf(directory) && page.format.bits % 8 == 0;
    if (page.compressed && !isPicture &&
        (TIFFIsCODECConfigured(compression) == 0 || compression == COMPRESSION_OJPEG ||
         (compression == COMPRESSION_JPEG && page.format.bits != 8))) {
        return "its compression is not one that Voxkiln decodes";
    }
    const std::uint64_t photometric = directory.number(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    const bool decodedAsRgb = compression == COMPRESSION_JPEG && !page.planar;
    if ((photometric == PHOTOMETRIC_YCBCR && !decodedAsRgb) || photometric == PHOTOMETRIC_LOGL ||
        photometric == PHOTOMETRIC_LOGLUV) {
        return "its colour encoding is not one that Voxkiln decodes";
    }
    if (directory.number(TIFFTAG_IMAGEDEPTH, 1) > 1) {
        return "its pages are volumes (SGI ImageDepth), which Voxkiln does not decode";
    }
    if (!page.rawOffset && page.chunkRowBytes() > kLargestTiffChunk / page.chunkHeight) {
        return "its strips or tiles pass the limit of 2 GiB each";
    }
    return nullptr;
}

}  // namespace

std::optional<PictureCodec> pictureCodecOf(const TiffDirectory& directory) {
    switch (directory.number(TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
        case COMPRESSION_JP2000:
        case 33004:  // of Bio-Formats, lossy
        case 33005:  // of Aperio, RGB
            return PictureCodec::Jpeg2000;
        case 33003:  // of Bio-Formats; in Aperio's files the colours are YCbCr
            return directory.number(TIFFTAG_SAMPLESPERPIXEL, 1) == 1 ? std::optional(PictureCodec::Jpeg2000)
                                                                     : std::nullopt;
        case 34934: return PictureCodec::JpegXr;
        default: return std::nullopt;
    }
}

bool PageFormat::holdsHalves() const {
    return sampleFormat == SAMPLEFORMAT_IEEEFP && bits == 16;
}

std::optional<DType> PageFormat::dtype() const {
    switch (sampleFormat) {
        case SAMPLEFORMAT_IEEEFP:
            return holdsHalves() ? DType::Float32 : parseDType("float" + std::to_string(bits));
        case SAMPLEFORMAT_COMPLEXIEEEFP: return parseDType("complex" + std::to_string(bits));
        case SAMPLEFORMAT_INT: return parseDType("int" + std::to_string(bits));
        case SAMPLEFORMAT_UINT:
            return parseDType("uint" + std::to_string(bits < 16 ? (bits + 7) / 8 * 8 : bits));
        default: return std::nullopt;
    }
}

std::int64_t TiffPage::chunkAt(std::int64_t samplePlane, std::int64_t y, std::int64_t x) const {
    return (samplePlane * divideRoundingUp(format.height, chunkHeight) + y / chunkHeight) *
               divideRoundingUp(format.width, chunkWidth) +
           x / chunkWidth;
}

std::int64_t TiffPage::rowsOfChunk(std::int64_t chunk) const {
    const std::int64_t top = chunk % divideRoundingUp(format.height, chunkHeight) * chunkHeight;
    return tiled ? chunkHeight : std::min(chunkHeight, format.height - top);
}

TiffPage describePage(const TiffDirectory& directory) {
    const auto checked = [&](std::uint64_t value, std::uint64_t largest) {
        if (value == 0 || value > largest) {
            throw cannotRead(directory.file().path(), "the file is cut short or damaged");
        }
        return static_cast<std::uint32_t>(value);
    };
    TiffPage page{.directory = directory.offset()};
    PageFormat& format = page.format;
    format.width = checked(directory.number(TIFFTAG_IMAGEWIDTH, 0), kLongestAxis);
    format.height = checked(directory.number(TIFFTAG_IMAGELENGTH, 0), kLongestAxis);
    format.samples =
        static_cast<std::uint16_t>(checked(directory.number(TIFFTAG_SAMPLESPERPIXEL, 1), UINT16_MAX));
    const std::vector<std::uint64_t> bits = bitsOfSamples(directory, format.samples);
    format.bits = static_cast<std::uint16_t>(checked(bits.front(), kMostBitsPerSample));
    const auto kind = static_cast<std::uint16_t>(directory.number(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT));
    format.sampleFormat = kind == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : kind;

    page.tiled = directory.field(TIFFTAG_TILEWIDTH).has_value();
    const std::uint64_t stripRows = directory.number(TIFFTAG_ROWSPERSTRIP, 0);
    page.chunkWidth = checked(directory.number(TIFFTAG_TILEWIDTH, format.width), kLongestAxis);
    page.chunkHeight = page.tiled ? checked(directory.number(TIFFTAG_TILELENGTH, 0), kLongestAxis)
                       : stripRows == 0 || stripRows > format.height ? format.height
                                                                     : static_cast<std::int64_t>(stripRows);
    requireValidShape(directory.file().path(), {1, format.samples, {1, format.height, format.width}});
    requireValidShape(directory.file().path(), {1, format.samples, {1, page.chunkHeight, page.chunkWidth}});

    const std::uint64_t photometric = directory.number(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    page.subDirectories = directory.field(TIFFTAG_SUBIFD).value_or(TiffField{}).count;
    page.compressed = directory.number(TIFFTAG_COMPRESSION, COMPRESSION_NONE) > COMPRESSION_NONE;
    page.planar = format.samples > 1 && directory.number(TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    page.rgb = format.samples >= 3 && (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR);
    page.thumbnail =
        (directory.number(TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
    locateData(directory, page);
    page.unsupported = std::ranges::count(bits, bits.front()) == std::ssize(bits)
                           ? whatIsUnsupported(directory, page)
                           : "its channels differ in their number of bits";
    return page;
}

std::vector<TiffChunk> chunksOf(const TiffDirectory& directory, const TiffPage& page, std::int64_t first,
                                std::int64_t count) {
    if (const std::vector<TiffChunk>& all = page.correctedChunks; !all.empty()) {
        return {all.begin() + first, all.begin() + std::min(first + count, std::ssize(all))};
    }
    // Some writers list their tiles in the fields for strips.
    const bool tileFields = directory.field(TIFFTAG_TILEOFFSETS).has_value();
    const std::vector<std::uint64_t> offsets =
        directory.numbers(tileFields ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, first, count);
    const std::vector<std::uint64_t> sizes =
        directory.numbers(tileFields ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, first, count);
    std::vector<TiffChunk> chunks(offsets.size());
    for (std::int64_t i = 0; i < std::ssize(chunks); ++i) {
        const bool stated = i < std::ssize(sizes);
        chunks[i] = {offsets[i], stated ? sizes[i] : 0};
        // Without compression the size is known, and writers are careless with it. 0 means never written.
        if (!page.compressed && (!stated || sizes[i] != 0)) {
            chunks[i].bytes = page.chunkRowBytes() * page.rowsOfChunk(first + i);
        }
    }
    return chunks;
}

void locateData(const TiffDirectory& directory, TiffPage& page) {
    const std::vector<TiffChunk> chunks = chunksOf(directory, page, 0, page.chunkCount());
    page.complete =
        std::ssize(chunks) == page.chunkCount() && std::ranges::all_of(chunks, [&](const TiffChunk& chunk) {
            return chunk.offset != 0 && chunk.bytes != 0 && directory.file().holds(chunk.offset, chunk.bytes);
        });
    const auto gap = std::ranges::adjacent_find(
        chunks, [](const TiffChunk& a, const TiffChunk& b) { return a.offset + a.bytes != b.offset; });
    const bool raw = !chunks.empty() && gap == chunks.end() && !page.compressed && !page.tiled &&
                     page.format.bits % 8 == 0 &&
                     directory.number(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_LSB2MSB;
    page.rawOffset = raw ? std::optional(chunks.front().offset) : std::nullopt;
}

}  // namespace voxkiln
