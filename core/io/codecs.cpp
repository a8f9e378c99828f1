#include "core/io/codecs.h"

#include <blosc.h>
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "core/io/file_source.h"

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

std::optional<std::size_t> decodeBlosc(PackedBytes packed, std::span<std::byte> out,
                                       const std::filesystem::path& file) {
    // Blosc trusts the length in its header, and its own check wants that length to be exact.
    std::size_t size = 0;
    std::size_t packedSize = 0;
    std::size_t blockSize = 0;
    if (packed.size() >= BLOSC_MIN_HEADER_LENGTH) {
        blosc_cbuffer_sizes(packed.data(), &size, &packedSize, &blockSize);
    }
    if (packedSize > packed.size() || blosc_cbuffer_validate(packed.data(), packedSize, &size) != 0) {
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

std::vector<std::byte> encodeZstd(std::span<const std::byte> data, int level) {
    std::vector<std::byte> packed(ZSTD_compressBound(data.size()));
    const std::size_t size = ZSTD_compress(packed.data(), packed.size(), data.data(), data.size(), level);
    if (ZSTD_isError(size) != 0) {
        throw noRoomForCodec();
    }
    packed.resize(size);
    return packed;
}

std::vector<std::byte> encodeBlosc(std::span<const std::byte> data, int level, std::size_t valueBytes) {
    std::vector<std::byte> packed(data.size() + BLOSC_MAX_OVERHEAD);
    const int size = blosc_compress_ctx(level, BLOSC_SHUFFLE, valueBytes, data.size(), data.data(),
                                        packed.data(), packed.size(), BLOSC_ZSTD_COMPNAME, 0, 1);
    if (size <= 0) {
        throw Error("the Blosc library cannot compress with zstd");
    }
    packed.resize(size);
    return packed;
}

/// A constant size lets the compiler use vector instructions.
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
                const std::filesystem::path& file) {
    const std::optional<std::size_t> written = decodeBlock(codec, packed, out, file);
    if (written != out.size()) {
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
    if (data.size() > BLOSC_MAX_BUFFERSIZE) {
        throw Error("a block of 2 GiB or more cannot be compressed");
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
    if (valueBytes == 2) {
        interleaveBytes(shuffled.data(), out.data(), count, std::integral_constant<std::size_t, 2>{});
    } else if (valueBytes == 4) {
        interleaveBytes(shuffled.data(), out.data(), count, std::integral_constant<std::size_t, 4>{});
    } else {
        interleaveBytes(shuffled.data(), out.data(), count, valueBytes);
    }
    std::ranges::copy(shuffled.subspan(count * valueBytes), out.subspan(count * valueBytes).begin());
}

}  // namespace voxkiln
