#include "core/formats/hdf5/filters.h"

#include <liblzf/lzf.h>
#include <lz4.h>

#include <algorithm>
#include <climits>

#include "core/formats/file_source.h"
#include "core/store/bytes.h"
#include "core/store/codecs.h"

namespace voxkiln {
namespace {

// The numbers that the HDF Group has registered.
enum Hdf5FilterId {
    kDeflateFilter = 1,
    kShuffleFilter = 2,
    kFletcherFilter = 3,
    kLzfFilter = 32000,
    kBloscFilter = 32001,
    kLz4Filter = 32004,
    kZstdFilter = 32015,
};

constexpr std::size_t kFletcherBytes = 4;
/// Neither LZF nor LZ4 can pack tighter than this.
constexpr std::size_t kBestLzRatio = 256;

/// Fletcher's two sums of big-endian 16-bit words follow the data.
bool hasRightFletcherSum(std::span<const std::byte> chunk) {
    if (chunk.size() < kFletcherBytes) {
        return false;
    }
    constexpr std::uint64_t kModulus = 0xFFFF;
    const std::span<const std::byte> data = chunk.first(chunk.size() - kFletcherBytes);
    std::uint64_t sum = 0;
    std::uint64_t sumOfSums = 0;
    for (std::size_t i = 0; i < data.size(); i += 2) {
        sum += std::to_integer<unsigned>(data[i]) << 8 |
               (i + 1 < data.size() ? std::to_integer<unsigned>(data[i + 1]) : 0);
        sumOfSums += sum;
        if (i % (1 << 16) == 0) {
            sum %= kModulus;
            sumOfSums %= kModulus;
        }
    }
    const auto stored = decodeNumber<std::uint32_t>(chunk.last(kFletcherBytes), std::endian::little);
    return sum % kModulus == (stored & 0xFFFF) % kModulus &&
           sumOfSums % kModulus == (stored >> 16) % kModulus;
}

/// h5py's own filter. Returns nothing if the data is damaged.
std::vector<std::byte> decodeLzf(std::span<const std::byte> packed, std::size_t largest) {
    // liblzf counts in 32 bits, as HDF5 does for a chunk, and reads a first byte even if there is none.
    if (packed.empty() || packed.size() > UINT_MAX) {
        return {};
    }
    std::vector<std::byte> out(std::min<std::size_t>({largest, packed.size() * kBestLzRatio, UINT_MAX}));
    out.resize(lzf_decompress(packed.data(), static_cast<unsigned>(packed.size()), out.data(),
                              static_cast<unsigned>(out.size())));
    return out;
}

/// The whole size and the block size, then each block after its packed size. Returns nothing if it is
/// damaged.
std::vector<std::byte> decodeLz4(std::span<const std::byte> packed, std::size_t largest) {
    constexpr std::size_t kHeaderBytes = 12;
    if (packed.size() < kHeaderBytes) {
        return {};
    }
    const auto size = decodeNumber<std::uint64_t>(packed, std::endian::big);
    const std::size_t blockSize = decodeNumber<std::uint32_t>(packed.subspan(8), std::endian::big);
    if (size > std::min<std::size_t>({largest, packed.size() * kBestLzRatio, INT_MAX}) || blockSize == 0) {
        return {};
    }
    packed = packed.subspan(kHeaderBytes);
    std::vector<std::byte> out(size);
    for (std::size_t written = 0; written < size; written += blockSize) {
        if (packed.size() < sizeof(std::int32_t)) {
            return {};
        }
        const auto stored = decodeNumber<std::int32_t>(packed, std::endian::big);
        const auto wanted = static_cast<int>(std::min<std::size_t>(blockSize, size - written));
        packed = packed.subspan(sizeof(stored));
        if (stored < 0 || stored > std::ssize(packed)) {
            return {};
        }
        if (stored == wanted) {
            std::copy_n(packed.begin(), wanted, &out[written]);
        } else if (LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data()),
                                       reinterpret_cast<char*>(&out[written]), stored, wanted) != wanted) {
            return {};
        }
        packed = packed.subspan(stored);
    }
    return out;
}

std::vector<std::byte> undoFilter(const Hdf5Filter& filter, std::vector<std::byte> chunk, std::size_t largest,
                                  const std::filesystem::path& file) {
    switch (filter.id) {
        case kDeflateFilter: return decompressUpTo(Codec::Zlib, chunk, largest, file);
        case kBloscFilter: return decompressUpTo(Codec::Blosc, chunk, largest, file);
        case kZstdFilter: return decompressUpTo(Codec::Zstd, chunk, largest, file);
        case kLzfFilter: return decodeLzf(chunk, largest);
        case kLz4Filter: return decodeLz4(chunk, largest);
        case kFletcherFilter:
            if (!hasRightFletcherSum(chunk)) {
                throw cannotRead(file, "a chunk is damaged: its checksum is wrong");
            }
            chunk.resize(chunk.size() - kFletcherBytes);
            return chunk;
        default: break;
    }
    if (filter.parameters.front() == 1) {
        return chunk;
    }
    std::vector<std::byte> out(chunk.size());
    unshuffle(chunk, out, filter.parameters.front());
    return out;
}

}  // namespace

bool canUndo(const Hdf5Filter& filter) {
    switch (filter.id) {
        case kShuffleFilter: return !filter.parameters.empty() && filter.parameters.front() > 0;
        case kDeflateFilter:
        case kFletcherFilter:
        case kLzfFilter:
        case kBloscFilter:
        case kLz4Filter:
        case kZstdFilter: return true;
        default: return false;
    }
}

std::vector<std::byte> undoFilters(const std::vector<Hdf5Filter>& filters, unsigned skipped,
                                   std::vector<std::byte> chunk, std::size_t size,
                                   const std::filesystem::path& file) {
    for (std::size_t i = filters.size(); i-- > 0;) {
        // An earlier filter may have added a checksum, or have made noise a little longer.
        const bool onlyShuffledBefore = i == 0 || (i == 1 && filters.front().id == kShuffleFilter);
        if ((skipped >> i & 1) == 0) {
            chunk = undoFilter(filters[i], std::move(chunk),
                               onlyShuffledBefore ? size : size + size / 8 + 1024, file);
        }
    }
    return chunk;
}

}  // namespace voxkiln
