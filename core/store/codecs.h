#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

// Compression of blocks in memory. Any number of threads may call these at once.

namespace voxkiln {

enum class Codec {
    Zlib,  ///< in decoding, this and Gzip each take either wrapper
    Gzip,
    Zstd,
    Blosc,  ///< decoding takes any inner codec and shuffle; encoding is zstd with byte shuffle and checksums
};

/// Fills `out`. Throws FileError, which names `file`, if `packed` is damaged or holds less than that,
/// or more by over `padding`.
void decompress(Codec codec, std::span<const std::byte> packed, std::span<std::byte> out,
                const std::filesystem::path& file, std::size_t padding = 0);
/// For data of unknown size. Memory grows with what is really there, and more than `largest` is a FileError.
std::vector<std::byte> decompressUpTo(Codec codec, std::span<const std::byte> packed, std::size_t largest,
                                      const std::filesystem::path& file);

/// `level` is the codec's own, 1 being fast. Blosc shuffles by `valueBytes`; the others ignore it.
std::vector<std::byte> compress(Codec codec, std::span<const std::byte> data, int level,
                                std::size_t valueBytes = 1);

/// Undoes a byte shuffle, which stores the first bytes of all values, then the second bytes, and so on.
void unshuffle(std::span<const std::byte> shuffled, std::span<std::byte> out, std::size_t valueBytes);

}  // namespace voxkiln
