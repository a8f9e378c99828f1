#include "core/formats/zarr/encoding.h"

#include <algorithm>
#include <boost/crc.hpp>
#include <numeric>

#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/formats/limits.h"
#include "core/formats/zarr/values.h"
#include "core/store/bytes.h"

namespace voxkiln::zarr {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostCodecLayers = 8;
constexpr double kMostChunksInShard = 1 << 24;
/// A larger chunk gets its memory as it is decoded, and not on the metadata's word.
constexpr std::size_t kLargestTrustedChunk = 64 << 20;

void removeChecksum(std::vector<std::byte>& bytes, const fs::path& file) {
    const std::span<const std::byte> all = bytes;
    if (all.size() < 4 ||
        crc32c(all.first(all.size() - 4)) != decodeNumber<std::uint32_t>(all.last(4), std::endian::little)) {
        throw cannotRead(file, "it is damaged or cut short: its checksum is wrong");
    }
    bytes.resize(bytes.size() - 4);
}

/// Zarr 3 names an extension by a text, or by an object with its configuration.
std::string extensionName(const JsonValue& extension) {
    return extension.is_string() ? extension.get<std::string>() : textMember(extension, "name");
}

class EncodingParser {
public:
    explicit EncodingParser(const StoreNode& array) : array_(array), metadata_(array.array) {
        encoding_.dtype = typeOfArray(array);
        encoding_.holdsHalves = holdsHalves(array);
        encoding_.fill = fillValueOf(array, encoding_.dtype);
        grid_.valueBytes = byteSize(encoding_.dtype);
        grid_.shape = lengths(metadata_, "shape", listMember(metadata_, "shape").size());
        grid_.order.resize(grid_.shape.size());
        std::iota(grid_.order.begin(), grid_.order.end(), 0);
        if (array.version == 3) {
            parseVersion3();
        } else {
            parseVersion2();
        }
        if (encoding_.keySeparator != "/" && encoding_.keySeparator != ".") {
            throw undecodable("the separator " + quote(encoding_.keySeparator));
        }
    }

    ArrayEncoding take() { return std::move(encoding_); }

private:
    FileError damaged(const std::string& key) const {
        return cannotRead(array_.file, "its " + quote(key) + " is missing, empty or impossible");
    }

    FileError undecodable(const std::string& what) const {
        return cannotRead(array_.folder,
                          "it uses " + what +
                              ", which Voxkiln does not decode; save it again with Blosc, zstd "
                              "or gzip alone, as zarr-python and bioformats2raw do by default");
    }

    std::vector<std::int64_t> lengths(const JsonValue& object, const std::string& key,
                                      std::size_t rank) const {
        const JsonValue::array_t& list = listMember(object, key);
        const auto isLength = [](const JsonValue& value) {
            return value.is_number_integer() && value >= 1 && value <= kMostVoxels;
        };
        if (rank == 0 || rank > kMostStoredDimensions || list.size() != rank ||
            !std::ranges::all_of(list, isLength)) {
            throw damaged(key);
        }
        return memberOf(object, key).get<std::vector<std::int64_t>>();
    }

    Codec compressor(const std::string& name) const {
        for (const auto& [known, codec] : {std::pair{"blosc", Codec::Blosc}, std::pair{"zstd", Codec::Zstd},
                                           std::pair{"gzip", Codec::Gzip}, std::pair{"zlib", Codec::Zlib}}) {
            if (name == known || name == std::string("numcodecs.") + known) {
                return codec;
            }
        }
        throw undecodable("the codec " + quote(name));
    }

    void parseVersion2() {
        grid_.chunk = lengths(metadata_, "chunks", grid_.shape.size());
        const std::string order = textMember(metadata_, "order");
        if (order == "F") {
            std::ranges::reverse(grid_.order);
        } else if (order != "C") {
            throw damaged("order");
        }
        if (textMember(metadata_, "dtype").starts_with('>')) {
            encoding_.codecs.byteOrder = std::endian::big;
        }
        if (const JsonValue::array_t& filters = listMember(metadata_, "filters"); !filters.empty()) {
            throw undecodable("the filter " + quote(textMember(filters.front(), "id")));
        }
        if (const JsonValue& codec = memberOf(metadata_, "compressor"); !codec.is_null()) {
            encoding_.codecs.layers.emplace_back(compressor(textMember(codec, "id")));
        }
        encoding_.keySeparator = textMember(metadata_, "dimension_separator");
        if (encoding_.keySeparator.empty()) {
            // Older writers nested their chunks without saying so. Flat names would all seem absent.
            const auto isNumber = [](const std::string& name) { return parseInteger(name).has_value(); };
            const std::vector<std::string> zeros(grid_.shape.size(), "0");
            const auto has = [&](const char* separator) {
                const fs::path first = array_.folder / join(zeros, separator);
                std::error_code ignored;
                try {
                    return array_.store ? array_.store->read(first, {FilePart::From, 1}).has_value()
                                        : fs::exists(first, ignored);
                } catch (const RefusedByServer&) {
                    return false;
                }
            };
            const bool nested = !has(".") && (has("/") || std::ranges::any_of(array_.childNames(), isNumber));
            encoding_.keySeparator = nested ? "/" : ".";
        }
    }

    void parseVersion3() {
        const JsonValue& chunkGrid = memberOf(metadata_, "chunk_grid");
        if (extensionName(chunkGrid) != "regular") {
            throw undecodable("the chunk grid " + quote(extensionName(chunkGrid)));
        }
        grid_.chunk = lengths(memberOf(chunkGrid, "configuration"), "chunk_shape", grid_.shape.size());
        if (!listMember(metadata_, "storage_transformers").empty()) {
            throw undecodable("a storage transformer");
        }
        const JsonValue& keys = memberOf(metadata_, "chunk_key_encoding");
        const bool prefixed = extensionName(keys) == "default";
        if (!prefixed && extensionName(keys) != "v2") {
            throw undecodable("the chunk names " + quote(extensionName(keys)));
        }
        const std::string separator = textMember(memberOf(keys, "configuration"), "separator");
        encoding_.keySeparator = !separator.empty() ? separator : prefixed ? "/" : ".";
        encoding_.keyPrefix = prefixed ? "c" + encoding_.keySeparator : "";
        parseChunkCodecs(listMember(metadata_, "codecs"));
    }

    void parseChunkCodecs(std::span<const JsonValue> codecs) {
        for (; !codecs.empty() && extensionName(codecs.front()) == "transpose"; codecs = codecs.subspan(1)) {
            transpose(listMember(memberOf(codecs.front(), "configuration"), "order"));
        }
        if (codecs.empty() || extensionName(codecs.front()) != "sharding_indexed") {
            encoding_.codecs = byteCodecs(codecs);
        } else if (codecs.size() > 1 || encoding_.sharding) {
            throw undecodable("shards that are encoded once more");
        } else {
            parseSharding(memberOf(codecs.front(), "configuration"));
        }
    }

    void transpose(const JsonValue::array_t& order) {
        std::vector<std::size_t> permuted;
        for (const JsonValue& place : order) {
            if (!place.is_number_unsigned() || place >= grid_.order.size()) {
                throw damaged("transpose");
            }
            permuted.push_back(grid_.order[place.get<std::size_t>()]);
        }
        if (!std::ranges::is_permutation(permuted, grid_.order)) {
            throw damaged("transpose");
        }
        grid_.order = permuted;
    }

    void parseSharding(const JsonValue& settings) {
        Sharding sharding{grid_.chunk, grid_.order, byteCodecs(listMember(settings, "index_codecs")),
                          textMember(settings, "index_location") != "start"};
        // After a transposition, these lengths are in the transposed order.
        const std::vector<std::int64_t> inner = lengths(settings, "chunk_shape", grid_.shape.size());
        double count = 1;
        for (std::size_t place = 0; place < inner.size(); ++place) {
            std::int64_t& chunks = sharding.chunksPerShard[grid_.order[place]];
            if (chunks % inner[place] != 0) {
                throw damaged("chunk_shape");
            }
            chunks /= inner[place];
            count *= static_cast<double>(chunks);
            grid_.chunk[grid_.order[place]] = inner[place];
        }
        const auto compresses = [](const std::optional<Codec>& layer) { return layer.has_value(); };
        if (count > kMostChunksInShard || std::ranges::any_of(sharding.indexCodecs.layers, compresses)) {
            throw undecodable("a compressed or enormous index of shards");
        }
        encoding_.sharding = std::move(sharding);
        parseChunkCodecs(listMember(settings, "codecs"));
    }

    CodecChain byteCodecs(std::span<const JsonValue> codecs) const {
        if (codecs.empty() || codecs.size() > kMostCodecLayers) {
            throw damaged("codecs");
        }
        if (extensionName(codecs.front()) != "bytes") {
            throw undecodable("the codec " + quote(extensionName(codecs.front())));
        }
        CodecChain chain;
        if (textMember(memberOf(codecs.front(), "configuration"), "endian") == "big") {
            chain.byteOrder = std::endian::big;
        }
        for (const JsonValue& codec : codecs.subspan(1)) {
            const std::string name = extensionName(codec);
            chain.layers.push_back(name == "crc32c" ? std::nullopt : std::optional(compressor(name)));
        }
        return chain;
    }

    const StoreNode& array_;
    const JsonValue& metadata_;
    ArrayEncoding encoding_;
    ChunkGrid& grid_ = encoding_.grid;
};

}  // namespace

std::uint32_t crc32c(std::span<const std::byte> bytes) {
    boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> castagnoli;
    castagnoli.process_bytes(bytes.data(), bytes.size());
    return castagnoli.checksum();
}

std::vector<std::byte> CodecChain::decode(std::vector<std::byte> stored, std::size_t size,
                                          std::size_t valueBytes, const fs::path& file) const {
    for (std::size_t layer = layers.size(); layer-- > 0;) {
        if (!layers[layer]) {
            removeChecksum(stored, file);
        } else if (layer == 0 && size <= kLargestTrustedChunk) {
            std::vector<std::byte> plain(size);
            decompress(*layers[layer], stored, plain, file);
            stored = std::move(plain);
        } else {
            stored = decompressUpTo(*layers[layer], stored, size + size / 8 + 4096, file);
        }
    }
    if (stored.size() != size) {
        throw cannotRead(file, "it is damaged or cut short: a chunk holds " + std::to_string(stored.size()) +
                                   " bytes instead of " + std::to_string(size));
    }
    if (byteOrder != std::endian::native) {
        swapBytes(stored, valueBytes);
    }
    return stored;
}

ArrayEncoding ArrayEncoding::of(const StoreNode& array) {
    return EncodingParser(array).take();
}

}  // namespace voxkiln::zarr
