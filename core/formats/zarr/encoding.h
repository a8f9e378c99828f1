#pragma once

#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "core/formats/chunks.h"
#include "core/formats/zarr/node.h"
#include "core/store/codecs.h"
#include "core/volume/dtype.h"

namespace voxkiln::zarr {

std::uint32_t crc32c(std::span<const std::byte> bytes);

/// What turns an array of values into stored bytes.
struct CodecChain {
    std::endian byteOrder = std::endian::little;
    std::vector<std::optional<Codec>> layers;  ///< in the order of encoding; an unset one appends a CRC-32C

    /// Exactly `size` bytes, in the host's order of `valueBytes`. Throws a FileError that names `file`.
    std::vector<std::byte> decode(std::vector<std::byte> stored, std::size_t size, std::size_t valueBytes,
                                  const std::filesystem::path& file) const;
};

/// Several chunks in one file, with an index of their offsets and sizes.
struct Sharding {
    std::vector<std::int64_t> chunksPerShard;
    std::vector<std::size_t> indexOrder;  ///< the dimensions, slowest first
    CodecChain indexCodecs;
    bool indexAtEnd = true;
};

/// What an array's metadata says about its chunks, the same for Zarr 2 and 3.
struct ArrayEncoding {
    DType dtype = DType::UInt8;
    bool holdsHalves = false;  ///< 16-bit floats, which become float32
    ChunkGrid grid;            ///< without the names of its axes
    std::vector<std::byte> fill;
    CodecChain codecs;
    std::optional<Sharding> sharding;
    std::string keyPrefix;
    std::string keySeparator;

    /// Throws FileError for metadata that is damaged, or asks for what we cannot decode.
    static ArrayEncoding of(const StoreNode& array);
};

}  // namespace voxkiln::zarr
