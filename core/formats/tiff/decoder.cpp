#include "core/formats/tiff/decoder.h"

#include <tiffio.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "core/formats/file_source.h"
#include "core/formats/limits.h"
#include "core/formats/picture_codecs.h"
#include "core/formats/tiff/directory_writer.h"
#include "core/store/codecs.h"

// libtiff decodes only what it has opened as a file, so the chunks are wrapped in a small TIFF in memory.

namespace voxkiln {
namespace {

constexpr std::size_t kWrapperDirectoryBytes = DirectoryWriter::largestDirectory(32);
constexpr std::uint16_t kLercParametersTag = 50674;
constexpr std::uint64_t kMostCodecValues = 1 << 16;
constexpr std::uint64_t kTrustedChunkBytes = 64 << 20;
constexpr std::size_t kMostStripPadding = 4 << 20;

/// libtiff, reading from memory.
class TiffInMemory {
public:
    explicit TiffInMemory(std::string bytes) : bytes_(std::move(bytes)) {
        const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
        const auto close = [](thandle_t) { return 0; };
        const auto size = [](thandle_t self) -> toff_t { return of(self).bytes_.size(); };
        const auto unmap = [](thandle_t, void*, toff_t) {};
        constexpr const char* kMode = "rc";  // strips as they are, not chopped
#if TIFFLIB_VERSION >= 20221213
        TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
        TIFFOpenOptionsSetErrorHandlerExtR(options, complain, this);
        TIFFOpenOptionsSetWarningHandlerExtR(options, warn, this);
        tiff_ = TIFFClientOpenExt("TIFF", kMode, this, read, write, seek, close, size, map, unmap, options);
        TIFFOpenOptionsFree(options);
#else
        // Before 4.5 the handlers are global, so we only silence them.
        TIFFSetErrorHandler(nullptr);
        TIFFSetWarningHandler(nullptr);
        tiff_ = TIFFClientOpen("TIFF", kMode, this, read, write, seek, close, size, map, unmap);
#endif
    }
    ~TiffInMemory() {
        if (tiff_ != nullptr) {
            TIFFClose(tiff_);
        }
    }
    TiffInMemory(const TiffInMemory&) = delete;
    TiffInMemory& operator=(const TiffInMemory&) = delete;

    /// Whether the strips filled `out`, with no guessing.
    bool decodeInto(std::span<std::byte> out) {
        std::uint16_t photometric = 0;
        if (tiff_ == nullptr || TIFFGetField(tiff_, TIFFTAG_PHOTOMETRIC, &photometric) == 0) {
            return false;
        }
        if (photometric == PHOTOMETRIC_YCBCR) {
            TIFFSetField(tiff_, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        }
        for (std::uint32_t strip = 0; strip < TIFFNumberOfStrips(tiff_); ++strip) {
            const tmsize_t decoded = TIFFReadEncodedStrip(tiff_, strip, out.data(), std::ssize(out));
            if (decoded <= 0) {
                return false;
            }
            out = out.subspan(decoded);
        }
        // After a wrong checksum at the end of a strip, libtiff complains and yet reports success.
        return out.empty() && complaint_.empty();
    }

    /// libtiff's first, in brackets after a space; empty if it made none.
    std::string complaint() const {
        return complaint_.empty() ? "" : " (" + complaint_ + ")";
    }

private:
    static TiffInMemory& of(void* self) {
        return *static_cast<TiffInMemory*>(self);
    }

    static tmsize_t read(thandle_t self, void* out, tmsize_t bytes) {
        TiffInMemory& tiff = of(self);
        const std::size_t count =
            tiff.bytes_.copy(static_cast<char*>(out), bytes, std::min(tiff.position_, tiff.bytes_.size()));
        tiff.position_ += count;
        return static_cast<tmsize_t>(count);
    }

    static toff_t seek(thandle_t self, toff_t offset, int origin) {
        TiffInMemory& tiff = of(self);
        tiff.position_ = offset + (origin == SEEK_SET   ? 0
                                   : origin == SEEK_CUR ? tiff.position_
                                                        : tiff.bytes_.size());
        return tiff.position_;
    }

    static int map(thandle_t self, void** start, toff_t* size) {
        *start = of(self).bytes_.data();
        *size = of(self).bytes_.size();
        return 1;
    }

    static int complain(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                        va_list arguments) {
        std::string& complaint = of(self).complaint_;
        std::array<char, 200> text{};
        if (complaint.empty() && std::vsnprintf(text.data(), text.size(), format, arguments) > 0) {
            complaint = text.data();
            std::ranges::replace(complaint, '\n', ' ');
        }
        return 1;
    }

    /// The JPEG decoder papers over damage with only a warning.
    static int warn(TIFF* tiff, void* self, const char* module, const char* format, va_list arguments) {
        if ((module == nullptr || std::string_view(module) != "JPEGLib") &&
            !std::string_view(format).starts_with("Improper JPEG strip")) {
            return 1;
        }
        return complain(tiff, self, module, format, arguments);
    }

    std::string bytes_;
    std::size_t position_ = 0;
    std::string complaint_;
    TIFF* tiff_ = nullptr;
};

void describeEncoding(const TiffDirectory& directory, const TiffPage& page, DirectoryWriter& writer) {
    writer.setShort(TIFFTAG_SAMPLESPERPIXEL, static_cast<std::uint16_t>(page.samplesPerChunk()));
    writer.setShort(TIFFTAG_BITSPERSAMPLE, page.format.bits);
    writer.setShort(TIFFTAG_SAMPLEFORMAT, page.format.sampleFormat);
    const bool ycbcr = directory.number(TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_YCBCR;
    writer.setShort(TIFFTAG_PHOTOMETRIC, ycbcr ? PHOTOMETRIC_YCBCR : PHOTOMETRIC_MINISBLACK);
    for (const std::uint16_t tag : std::initializer_list<std::uint16_t>{
             TIFFTAG_COMPRESSION, TIFFTAG_FILLORDER, TIFFTAG_PREDICTOR, TIFFTAG_JPEGTABLES,
             TIFFTAG_YCBCRSUBSAMPLING, TIFFTAG_T4OPTIONS, TIFFTAG_T6OPTIONS, kLercParametersTag}) {
        const std::optional<TiffField> field = directory.field(tag);
        if (field && (page.compressed || tag == TIFFTAG_FILLORDER)) {
            writer.setStored(tag, field->type, directory.values(tag, kMostCodecValues));
        }
    }
}

/// Strips or a tile, behind room for the directory that libtiff needs.
struct WrappedChunks {
    std::string bytes;
    std::vector<std::uint64_t> offsets;
    std::vector<std::uint64_t> sizes;
    std::int64_t rows = 0;
};

WrappedChunks readChunks(const TiffDirectory& directory, const TiffBytes& file, const TiffPage& page,
                         std::int64_t first, std::int64_t count) {
    const std::vector<TiffChunk> chunks = chunksOf(directory, page, first, count);
    WrappedChunks wrapped;
    auto& [bytes, offsets, sizes, rows] = wrapped;
    std::uint64_t end = kWrapperDirectoryBytes;
    for (const TiffChunk& chunk : chunks) {
        if (!file.holds(chunk.offset, chunk.bytes)) {
            throw cannotRead(file.path(), "the file is cut short");
        }
        rows += page.rowsOfChunk(first + std::ssize(offsets));
        offsets.push_back(end);
        sizes.push_back(chunk.bytes);
        end += chunk.bytes;
    }

    // Checked before anything is allocated on the directory's word. Strips may overlap, but not all with all.
    const std::uint64_t decodedBytes = rows * page.chunkRowBytes();
    if (std::ssize(chunks) != count || end > 2 * (file.size() + decodedBytes) + kTrustedChunkBytes ||
        decodedBytes > kTrustedChunkBytes + (end - kWrapperDirectoryBytes) * kBestZstdRatio) {
        throw cannotRead(file.path(), "its image data is damaged: a strip or tile has an impossible size");
    }
    bytes.reserve(end + 2 * sizeof(std::uint64_t) * count + kWrapperDirectoryBytes);
    bytes.resize(end);
    for (std::size_t begin = 0, i = 0; i < chunks.size(); ++i) {
        // Strips that follow one another are read together.
        if (i + 1 == chunks.size() || chunks[i].offset + sizes[i] != chunks[i + 1].offset) {
            file.bytes().read(chunks[begin].offset,
                              std::as_writable_bytes(std::span(bytes))
                                  .subspan(offsets[begin], offsets[i] + sizes[i] - offsets[begin]));
            begin = i + 1;
        }
    }
    return wrapped;
}

/// libtiff stops once it has the pixels that it expects, which may be before their checksum. So we decode
/// the formats that have one.
std::optional<Codec> codecWithChecksum(const TiffDirectory& directory) {
    if (directory.number(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB) {
        return std::nullopt;
    }
    switch (directory.number(TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
        case COMPRESSION_ADOBE_DEFLATE:
        case COMPRESSION_DEFLATE: return Codec::Zlib;
        case COMPRESSION_ZSTD: return Codec::Zstd;
        default: return std::nullopt;
    }
}

}  // namespace

std::vector<std::byte> decodeChunks(const TiffBytes& file, const TiffPage& page, std::int64_t first,
                                    std::int64_t count) {
    const TiffDirectory directory(file, page.directory);
    if (const std::optional<PictureCodec> codec = pictureCodecOf(directory)) {
        std::vector<std::byte> all;
        for (const TiffChunk& chunk : chunksOf(directory, page, first, count)) {
            const PackedPicture picture{*codec,
                                        file.path(),
                                        chunk.offset,
                                        chunk.bytes,
                                        page.rowsOfChunk(first++),
                                        page.chunkWidth,
                                        page.samplesPerChunk(),
                                        page.format.bits / 8};
            std::ranges::copy(picture.decode(), std::back_inserter(all));
        }
        return all;
    }
    WrappedChunks wrapped = readChunks(directory, file, page, first, count);
    auto& [bytes, offsets, sizes, rows] = wrapped;
    std::vector<std::byte> decoded(rows * page.chunkRowBytes());
    const std::optional<Codec> codec = codecWithChecksum(directory);
    if (codec) {
        const bool isFinal = directory.number(TIFFTAG_PREDICTOR, PREDICTOR_NONE) == PREDICTOR_NONE &&
                             file.byteOrder() == std::endian::native;
        const std::size_t fullChunk = page.chunkHeight * page.chunkRowBytes();
        std::string stored(kWrapperDirectoryBytes, 0);
        for (std::int64_t i = 0, row = 0; i < count; row += page.rowsOfChunk(first + i++)) {
            const std::span<std::byte> out = std::span(decoded).subspan(
                row * page.chunkRowBytes(), page.rowsOfChunk(first + i) * page.chunkRowBytes());
            // Some writers fill the last strip up.
            decompress(*codec, std::as_bytes(std::span(bytes)).subspan(offsets[i], sizes[i]), out,
                       file.path(), fullChunk + kMostStripPadding);
            if (!isFinal) {  // libtiff undoes a predictor only as a part of decompressing
                const std::vector<std::byte> unpacked = compress(Codec::Zlib, out, 0);
                offsets[i] = stored.size();
                sizes[i] = unpacked.size();
                stored.append(reinterpret_cast<const char*>(unpacked.data()), unpacked.size());
            }
        }
        if (isFinal) {
            return decoded;
        }
        bytes = std::move(stored);
    }

    bytes.resize(bytes.size() + bytes.size() % 2);
    DirectoryWriter writer(true, bytes.size(), file.byteOrder());
    writer.setLong(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(page.chunkWidth));
    writer.setLong(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(rows));
    writer.setLong(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(page.chunkHeight));
    writer.setSizes(TIFFTAG_STRIPOFFSETS, offsets);
    writer.setSizes(TIFFTAG_STRIPBYTECOUNTS, sizes);
    describeEncoding(directory, page, writer);
    if (codec) {
        writer.setShort(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    }
    const std::string head = writer.header(DirectoryWriter::kHeaderBytes) + writer.directory(0);
    bytes.replace(0, head.size(), head);
    bytes += writer.overflow();

    TiffInMemory tiff(std::move(bytes));
    if (!tiff.decodeInto(decoded)) {
        throw cannotRead(file.path(), "its image data is damaged" + tiff.complaint());
    }
    return decoded;
}

}  // namespace voxkiln
