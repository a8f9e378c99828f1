#include "core/formats/bdv/n5.h"

#include "core/base/files.h"
#include "core/formats/companions.h"
#include "core/formats/json.h"
#include "core/formats/records.h"
#include "core/formats/voxel_reader.h"
#include "core/store/chunking.h"
#include "core/store/codecs.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

struct N5Blocks {
    Index3 whole{};
    Index3 size{};
    std::size_t valueBytes = 1;
    std::optional<Codec> codec;

    /// A block begins with its mode, its rank and its size, which at the edge may be less than that of the
    /// others.
    std::vector<std::byte> decode(const fs::path& path, const Index3& index) const {
        constexpr std::size_t kHeadBytes = 16;
        const RecordFile file(path);
        const std::size_t bytes = product(size) * valueBytes;
        if (file.size() < kHeadBytes || file.size() > 2 * bytes + (1 << 16)) {
            throw file.damaged("block");
        }
        const std::vector<std::byte> stored = file.read(0, file.size());
        const auto word = [&](std::size_t place) {
            return decodeNumber<std::uint32_t>(std::span(stored).subspan(4 * place), std::endian::big);
        };
        const Index3 own{word(3), word(2), word(1)};
        const auto fits = [&](Axis axis) {
            return own[axis] <= size[axis] &&
                   own[axis] >= std::min(size[axis], whole[axis] - index[axis] * size[axis]);
        };
        const std::span<const std::byte> packed = std::span(stored).subspan(kHeadBytes);
        if (word(0) != kAxes.size() || !std::ranges::all_of(kAxes, fits) ||
            (!codec && packed.size() < product(own) * valueBytes)) {
            throw file.damaged("block");
        }
        std::vector<std::byte> values(product(own) * valueBytes);
        if (codec) {
            decompress(*codec, packed, values, path);
        } else {
            std::ranges::copy(packed.first(values.size()), values.begin());
        }
        if constexpr (std::endian::native != std::endian::big) {
            swapBytes(values, valueBytes);
        }
        std::vector<std::byte> padded(bytes);
        copyBetweenBoxes(Box3::of(own), values, Box3::of(own), padded, Box3::of(size));
        return padded;
    }
};

}  // namespace

std::unique_ptr<FileSource> openN5(const fs::path& folder, const fs::path& referrer, Reach reach) {
    const auto fileAt = [=](const std::string& name) {
        return reach == Reach::Anywhere
                   ? folder / name
                   : fileNamedBy(
                         referrer,
                         pathToUtf8((folder / name)
                                        .lexically_proximate(
                                            referrer.has_parent_path() ? referrer.parent_path() : ".")),
                         reach);
    };
    const fs::path path = fileAt("attributes.json");
    const JsonValue attributes = parseJson(readTextFile(path, kLargestMetadataBlock));
    const auto lengthsOf = [&](const char* key) {
        const JsonValue::array_t& list = listMember(attributes, key);
        if (list.size() != kAxes.size() || !std::ranges::all_of(list, &JsonValue::is_number_integer)) {
            throw cannotRead(path, "it is damaged, or its " + quote(key) + " is not three whole numbers");
        }
        return Index3{list[2], list[1], list[0]};
    };
    const std::optional<DType> dtype = parseDType(textMember(attributes, "dataType"));
    N5Blocks blocks{lengthsOf("dimensions"), lengthsOf("blockSize"), byteSize(dtype.value_or(DType::UInt8))};
    const std::string compression =
        textMember(memberOf(attributes, "compression"), "type") + textMember(attributes, "compressionType");
    for (const auto& [name, codec] :
         {std::pair("gzip", Codec::Gzip), {"zstd", Codec::Zstd}, {"blosc", Codec::Blosc}}) {
        blocks.codec = compression == name ? codec : blocks.codec;
    }
    if (!dtype || (!blocks.codec && compression != "raw")) {
        throw cannotRead(path, "Voxkiln does not decode " +
                                   quote(dtype ? compression : textMember(attributes, "dataType")) +
                                   "; save it again with gzip");
    }
    FileContents contents{.shape = {.space = blocks.whole}, .dtype = *dtype, .chunk = blocks.size};
    VoxelReader reader =
        VoxelReader::ofPictures(path, contents, {.space = blocks.size}, [=](const ChunkIndex& index) {
            const fs::path file = fileAt(
                join({std::to_string(index[4]), std::to_string(index[3]), std::to_string(index[2])}, "/"));
            std::error_code ignored;
            return fs::symlink_status(file, ignored).type() == fs::file_type::not_found
                       ? std::vector<std::byte>(blocks.valueBytes)
                       : blocks.decode(file, {index[2], index[3], index[4]});
        });
    return openWithReader(path, 0, std::move(contents), std::move(reader));
}

}  // namespace voxkiln
