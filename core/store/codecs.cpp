#include "core/store/codecs.h"

#include <blosc.h>
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <optional>

#include "core/store/paths.h"

namespace voxkiln {
namespace {

using PackedBytes = std::span<const std::byte>;

OutOfMemory noRoomForCodec() {
    return OutOfMemory{"there is not enough RAM to compress or decompress a block of data"};
}

FileError damagedBlock(const std::filesystem::path& file, const std::string& codec) {
    return cannotRead(file, "its " + codec + " data is damaged or cut short");
}

// The three decoders return the bytes written, or nothing if `out` is too small.

std::optional<std::size_t> inflateBlock(PackedBytes packed, std::span<std::byte> out,
                                        const std::filesystem::path& file) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decoder(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!decoder) {
        throw noRoomForCodec();
    }
    const auto startsGzip = [&] {
        return packed.size() > 1 && packed[0] == std::byte{0x1F} && packed[1] == std::byte{0x8B};
    };
    const auto decode = startsGzip() ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
    std::size_t total = 0;
    do {  // parallel compressors write several gzip members in a row
        std::size_t used = 0;
        std::size_t written = 0;
        const libdeflate_result result = decode(decoder.get(), packed.data(), packed.size(),
                                                out.data() + total, out.size() - total, &used, &written);
        if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
            return std::nullopt;
        }
        if (result != LIBDEFLATE_SUCCESS) {
            throw damagedBlock(file, "deflate");
        }
        packed = packed.subspan(used);
        total += written;
    } while (startsGzip());
    return total;
}

std::optional<std::size_t> decodeZstd(PackedBytes packed, std::span<std::byte> out,
                                      const std::filesystem::path& file) {
    const std::size_t written = ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size());
    if (ZSTD_getErrorCode(written) == ZSTD_error_dstSize_tooSmall) {
        return std::nullopt;
    }
    if (ZSTD_isError(written) != 0) {
        throw damagedBlock(file, "zstd");
    }
    return written;
}

/// No checksum covers Blosc's header, so we end a chunk with a copy of it and this mark.
constexpr std::string_view kBloscTrailerMark = "Voxkiln1";

bool agreesWithItsTrailer(PackedBytes chunk) {
    const std::string_view text(reinterpret_cast<const char*>(chunk.data()), chunk.size());
    return !text.ends_with(kBloscTrailerMark) || text.substr(0, text.size() - kBloscTrailerMark.size())
                                                     .ends_with(text.substr(0, BLOSC_MIN_HEADER_LENGTH));
}

std::optional<std::size_t> decodeBlosc(PackedBytes packed, std::span<std::byte> out,
                                       const std::filesystem::path& file) {
    // Blosc trusts the length in its header, and its own check wants that length to be exact.
    std::size_t size = 0;
    std::size_t packedSize = 0;
    std::size_t blockSize = 0;
    if (packed.size() >= BLOSC_MIN_HEADER_LENGTH) {
        blosc_cbuffer_sizes(packed.data(), &size, &packedSize, &blockSize);
    }
    if (packedSize > packed.size() || blosc_cbuffer_validate(packed.data(), packedSize, &size) != 0 ||
        !agreesWithItsTrailer(packed.first(packedSize))) {
        throw damagedBlock(file, "Blosc");
    }
    if (size > out.size()) {
        return std::nullopt;
    }
    if (size > 0 && blosc_decompress_ctx(packed.data(), out.data(), size, 1) != static_cast<int>(size)) {
        throw damagedBlock(file, "Blosc");
    }
    return size;
}

std::optional<std::size_t> decodeBlock(Codec codec, PackedBytes packed, std::span<std::byte> out,
                                       const std::filesystem::path& file) {
    const auto decode = codec == Codec::Zstd    ? decodeZstd
                        : codec == Codec::Blosc ? decodeBlosc
                                                : inflateBlock;
    return decode(packed, out, file);
}

std::vector<std::byte> deflateBlock(std::span<const std::byte> data, int level, bool gzip) {
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> encoder(
        libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    if (!encoder) {
        throw noRoomForCodec();
    }
    std::vector<std::byte> packed(libdeflate_gzip_compress_bound(encoder.get(), data.size()));
    const auto encode = gzip ? libdeflate_gzip_compress : libdeflate_zlib_compress;
    packed.resize(encode(encoder.get(), data.data(), data.size(), packed.data(), packed.size()));
    return packed;
}

using ZstdEncoder = std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)>;

/// They are kept, because a new one first has to allocate and clear its tables.
class IdleZstdEncoders {
public:
    ZstdEncoder take() {
        const std::lock_guard lock(mutex_);
        if (idle_.empty()) {
            return {ZSTD_createCCtx(), ZSTD_freeCCtx};
        }
        ZstdEncoder encoder = std::move(idle_.back());
        idle_.pop_back();
        return encoder;
    }

    void keep(ZstdEncoder encoder) {
        const std::lock_guard lock(mutex_);
        idle_.push_back(std::move(encoder));
    }

private:
    std::mutex mutex_;
    std::vector<ZstdEncoder> idle_;
};

std::vector<std::byte> encodeZstd(std::span<const std::byte> data, int level) {
    static IdleZstdEncoders idle;
    ZstdEncoder encoder = idle.take();
    if (!encoder) {
        throw noRoomForCodec();
    }
    ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_checksumFlag, 1);
    std::vector<std::byte> packed(ZSTD_compressBound(data.size()));
    const std::size_t size =
        ZSTD_compress2(encoder.get(), packed.data(), packed.size(), data.data(), data.size());
    if (ZSTD_isError(size) != 0) {
        throw noRoomForCodec();
    }
    idle.keep(std::move(encoder));
    packed.resize(size);
    return packed;
}

template <class Size>
void separateBytes(const std::byte* __restrict from, std::byte* __restrict to, std::size_t count, Size size) {
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t byte = 0; byte < size; ++byte) {
            to[byte * count + i] = from[i * size + byte];
        }
    }
}

/// Calls `work` with the size as a constant where it is a usual one, which lets the compiler use vectors.
template <class Work>
void withValueSize(std::size_t valueBytes, const Work& work) {
    if (valueBytes == 2) {
        work(std::integral_constant<std::size_t, 2>{});
    } else if (valueBytes == 4) {
        work(std::integral_constant<std::size_t, 4>{});
    } else {
        work(valueBytes);
    }
}

/// The Blosc library cannot be told to write zstd's checksums, but every Blosc reader checks those it finds.
/// So the chunk is put together here: a header, the offset of each block, and the blocks after their sizes.
std::vector<std::byte> encodeBlosc(std::span<const std::byte> data, int level, std::size_t valueBytes) {
    constexpr std::size_t kBlockBytes = 256 << 10;
    constexpr std::uint8_t kUnsplitBlocks = 0x10;
    constexpr std::array<std::uint8_t, 8> kEmptyZstdFrame{0x50, 0x2A, 0x4D, 0x18};
    const std::size_t blocks = (data.size() + kBlockBytes - 1) / kBlockBytes;
    std::vector<std::byte> chunk(BLOSC_MIN_HEADER_LENGTH + 4 * blocks);
    chunk.reserve(chunk.size() + ZSTD_compressBound(data.size()) + 64 * (blocks + 1));
    const auto put = [&](std::size_t at, std::size_t number) {
        for (std::size_t byte = 0; byte < 4; ++byte) {
            chunk[at + byte] = static_cast<std::byte>(number >> 8 * byte);
        }
    };
    const auto append = [&](PackedBytes bytes) { chunk.insert(chunk.end(), bytes.begin(), bytes.end()); };
    std::vector<std::byte> shuffled;
    for (std::size_t block = 0; block < blocks; ++block) {
        const PackedBytes rest = data.subspan(block * kBlockBytes);
        shuffled.assign(rest.begin(), rest.first(std::min(rest.size(), kBlockBytes)).end());
        withValueSize(valueBytes, [&](auto size) {
            separateBytes(rest.data(), shuffled.data(), shuffled.size() / size, size);
        });
        const std::size_t start = chunk.size();
        chunk.resize(start + 4);
        append(encodeZstd(shuffled, 2 * level - 1));        // as Blosc counts levels
        if (chunk.size() - start - 4 == shuffled.size()) {  // which would mean "not compressed"
            append(std::as_bytes(std::span(kEmptyZstdFrame)));
        }
        put(BLOSC_MIN_HEADER_LENGTH + 4 * block, start);
        put(start, chunk.size() - start - 4);
    }
    chunk[0] = std::byte{BLOSC_VERSION_FORMAT};
    chunk[1] = std::byte{BLOSC_ZSTD_VERSION_FORMAT};
    chunk[2] = std::byte{BLOSC_DOSHUFFLE | kUnsplitBlocks | BLOSC_ZSTD_FORMAT << 5};
    chunk[3] = static_cast<std::byte>(valueBytes);
    put(4, data.size());
    put(8, std::clamp<std::size_t>(data.size(), 1, kBlockBytes));
    put(12, chunk.size() + BLOSC_MIN_HEADER_LENGTH + kBloscTrailerMark.size());
    append(std::vector(chunk.begin(), chunk.begin() + BLOSC_MIN_HEADER_LENGTH));
    append(std::as_bytes(std::span(kBloscTrailerMark)));
    return chunk;
}

template <class Size>
void interleaveBytes(const std::byte* __restrict from, std::byte* __restrict to, std::size_t count,
                     Size size) {
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t byte = 0; byte < size; ++byte) {
            to[i * size + byte] = from[byte * count + i];
        }
    }
}

}  // namespace

void decompress(Codec codec, std::span<const std::byte> packed, std::span<std::byte> out,
                const std::filesystem::path& file, std::size_t padding) {
    const std::optional<std::size_t> written = decodeBlock(codec, packed, out, file);
    if (!written && padding > 0) {
        std::copy_n(decompressUpTo(codec, packed, out.size() + padding, file).begin(), out.size(),
                    out.begin());
    } else if (written != out.size()) {
        throw cannotRead(file, "a compressed block is damaged: it holds " +
                                   (written ? "only " + std::to_string(*written) + " of" : "more than") +
                                   " the expected " + std::to_string(out.size()) + " bytes");
    }
}

std::vector<std::byte> decompressUpTo(Codec codec, std::span<const std::byte> packed, std::size_t largest,
                                      const std::filesystem::path& file) {
    constexpr std::size_t kGrowth = 4;
    constexpr std::size_t kUsualChunkBytes = 32 << 20;
    // A small limit is likely to be the very size, and one try then does.
    const std::size_t first = largest <= kUsualChunkBytes ? largest : (packed.size() + 1024) * kGrowth;
    for (std::size_t room = first;; room *= kGrowth) {
        std::vector<std::byte> out(std::min(room, largest));
        if (const std::optional<std::size_t> written = decodeBlock(codec, packed, out, file)) {
            out.resize(*written);
            return out;
        }
        if (room >= largest) {
            throw cannotRead(file, "a compressed block is damaged: it holds more than " +
                                       std::to_string(largest) + " bytes");
        }
    }
}

std::vector<std::byte> compress(Codec codec, std::span<const std::byte> data, int level,
                                std::size_t valueBytes) {
    if (data.size() > BLOSC_MAX_BUFFERSIZE - (16 << 20)) {
        throw Error("a block of about 2 GiB or more cannot be compressed");
    }
    switch (codec) {
        case Codec::Zlib: return deflateBlock(data, level, false);
        case Codec::Gzip: return deflateBlock(data, level, true);
        case Codec::Zstd: return encodeZstd(data, level);
        case Codec::Blosc: break;
    }
    return encodeBlosc(data, level, valueBytes);
}

void unshuffle(std::span<const std::byte> shuffled, std::span<std::byte> out, std::size_t valueBytes) {
    const std::size_t count = shuffled.size() / valueBytes;
    withValueSize(valueBytes, [&](auto size) { interleaveBytes(shuffled.data(), out.data(), count, size); });
    std::ranges::copy(shuffled.subspan(count * valueBytes), out.subspan(count * valueBytes).begin());
}

}  // namespace voxkiln
