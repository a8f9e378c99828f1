#include "core/formats/czi/file.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/picture_codecs.h"
#include "core/store/codecs.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kCziSegmentHeaderBytes = 32;
constexpr std::uint64_t kCziEntryBytes = 32;
constexpr std::uint64_t kCziDimensionBytes = 20;
constexpr std::uint64_t kCziFixedPartBytes = 256;
constexpr std::int64_t kMostPlanesInCziBlock = 1 << 22;
constexpr std::int64_t kMostChannelsInCziBlock = 1 << 12;
constexpr const char* kCziDirectory = "list of image tiles";
constexpr const char* kCziAttachments = "attachments";

enum CziCompression { kCziPlain = 0, kCziJpegXr = 4, kCziZstd = 5, kCziZstdWithHeader = 6 };

std::string cziCompressionName(std::int32_t number) {
    switch (number) {
        case 1: return "JPEG";
        case 2: return "LZW";
        case 3: return "lossless JPEG";
        case 4: return "JPEG XR";
        case 7: return "the chunked scheme";
        default: return (number >= 100 ? "raw camera scheme " : "scheme ") + std::to_string(number);
    }
}

/// The bytes that the segment at `position` has in use, after its header.
std::uint64_t cziSegmentSize(const RecordFile& file, std::uint64_t position, std::string_view id,
                             const char* part) {
    const std::vector<std::byte> header = file.read(position, kCziSegmentHeaderBytes);
    FieldReader fields(header, file, part);
    if (fields.text(16) != id) {
        throw file.damaged(part);
    }
    const auto allocated = fields.number<std::uint64_t>();
    const auto used = fields.number<std::uint64_t>();
    return used == 0 ? allocated : used;
}

/// Where the segment of the first attachment of this type starts.
std::optional<std::uint64_t> findCziAttachment(const RecordFile& file, std::uint64_t list,
                                               std::string_view type) {
    if (list == 0) {
        return std::nullopt;
    }
    const std::uint64_t size = cziSegmentSize(file, list, "ZISRAWATTDIR", kCziAttachments);
    const std::vector<std::byte> bytes = file.readMetadata(list + kCziSegmentHeaderBytes, size);
    FieldReader fields(bytes, file, kCziAttachments);
    auto count = fields.number<std::uint32_t>();
    fields.take(kCziFixedPartBytes - sizeof(count));
    for (; count > 0; --count) {
        fields.take(12);  // the schema
        const auto position = fields.number<std::uint64_t>();
        fields.take(20);  // the part and a GUID
        if (fields.text(8) == type) {
            return position;
        }
        fields.take(80);  // the name
    }
    return std::nullopt;
}

void readCziDimension(FieldReader& fields, const RecordFile& file, CziBlock& block) {
    const std::string_view name = fields.text(4);
    const auto start = fields.number<std::int32_t>();
    const auto size = fields.number<std::int32_t>();
    fields.take(sizeof(float));
    const auto stored = fields.number<std::int32_t>();
    if (name == "Y" || name == "X") {
        (name == "Y" ? block.y : block.x) = {start, size, stored == 0 ? size : stored};
    } else if (name == "T" || name == "C" || name == "Z") {
        if (size < 1 || (name == "C" && size > kMostChannelsInCziBlock) ||
            std::int64_t{size} * block.planes > kMostPlanesInCziBlock) {
            throw file.damaged(kCziDirectory);
        }
        (name == "T" ? block.t : name == "C" ? block.c : block.z) = {start, size, block.planes};
        block.planes *= size;
    } else if (name == "M") {
        block.tile = start;
    } else if (name.size() == 1 && kCziSeriesDimensions.find(name) != std::string_view::npos && size <= 1) {
        block.series[kCziSeriesDimensions.find(name)] = start;
    } else if (start != 0 || size > 1) {
        throw cannotRead(file.path(), "its tiles extend along a dimension " + quote(validUtf8(name)) +
                                          " that Voxkiln cannot read; export it from ZEN as OME-TIFF");
    }
}

CziBlock readCziEntry(FieldReader& fields, const RecordFile& file) {
    if (fields.text(2) != "DV") {
        throw file.damaged(kCziDirectory);
    }
    CziBlock block;
    block.pixelType = fields.number<std::int32_t>();
    block.position = fields.number<std::uint64_t>();
    block.filePart = fields.number<std::int32_t>();
    block.compression = fields.number<std::int32_t>();
    block.pyramid = fields.number<std::uint8_t>() != 0;
    fields.take(5);
    for (auto count = fields.number<std::uint32_t>(); count > 0; --count) {
        readCziDimension(fields, file, block);
    }
    if (std::min({block.y.size, block.y.stored, block.x.size, block.x.stored}) < 1) {
        throw file.damaged(kCziDirectory);
    }
    return block;
}

}  // namespace

CziFile::CziFile(const fs::path& path)
    : file_(std::make_shared<RecordFile>(path)), header_(readHeader(*file_)) {}

CziFile::Header CziFile::readHeader(const RecordFile& file) {
    constexpr std::string_view kId = "ZISRAWFILE";
    constexpr std::uint64_t kFieldBytes = 80;
    if (!kId.starts_with(asCharacters(file.read(0, std::min<std::uint64_t>(kId.size(), file.size()))))) {
        throw cannotRead(file.path(), "it is not a CZI file");
    }
    const std::vector<std::byte> bytes = file.read(kCziSegmentHeaderBytes, kFieldBytes);
    FieldReader fields(bytes, file, "header");
    Header header;
    fields.take(16);  // the version
    header.primaryGuid = asCharacters(fields.take(16));
    fields.take(16);  // this file's own GUID
    header.part = fields.number<std::int32_t>();
    header.directory = fields.number<std::uint64_t>();
    header.metadata = fields.number<std::uint64_t>();
    fields.take(sizeof(std::uint32_t));  // whether an update is pending
    header.attachments = fields.number<std::uint64_t>();
    return header;
}

std::vector<CziBlock> CziFile::readDirectory() const {
    if (header_.directory == 0) {
        throw cannotRead(file_->path(),
                         "the file was never finished, or is still being written; ZEN may repair it");
    }
    const std::uint64_t size = cziSegmentSize(*file_, header_.directory, "ZISRAWDIRECTORY", kCziDirectory);
    const std::vector<std::byte> bytes =
        file_->readMetadata(header_.directory + kCziSegmentHeaderBytes, size);
    FieldReader fields(bytes, *file_, kCziDirectory);
    std::vector<CziBlock> blocks;
    const auto count = fields.number<std::uint32_t>();
    fields.take(124);
    while (blocks.size() < count) {
        blocks.push_back(readCziEntry(fields, *file_));
    }
    return blocks;
}

std::vector<std::byte> CziFile::readXml() const {
    if (header_.metadata == 0) {
        return {};
    }
    cziSegmentSize(*file_, header_.metadata, "ZISRAWMETADATA", "metadata");
    const std::uint64_t start = header_.metadata + kCziSegmentHeaderBytes;
    const auto size =
        decodeNumber<std::uint32_t>(file_->read(start, sizeof(std::uint32_t)), std::endian::little);
    return file_->readMetadata(start + kCziFixedPartBytes, size);
}

std::vector<double> CziFile::readTimeStamps() const {
    try {
        const std::optional<std::uint64_t> position =
            findCziAttachment(*file_, header_.attachments, "CZTIMS");
        if (!position) {
            return {};
        }
        const std::uint64_t size = cziSegmentSize(*file_, *position, "ZISRAWATTACH", kCziAttachments);
        const std::vector<std::byte> bytes = file_->readMetadata(*position + kCziSegmentHeaderBytes, size);
        FieldReader fields(bytes, *file_, kCziAttachments);
        fields.take(kCziFixedPartBytes + sizeof(std::uint32_t));
        std::vector<double> stamps;
        for (auto count = fields.number<std::uint32_t>(); count > 0; --count) {
            stamps.push_back(fields.number<double>());
        }
        return stamps;
    } catch (const FileError&) {
        return {};
    }
}

std::vector<std::byte> CziFile::readXml(const CziBlock& block) const {
    constexpr std::uint64_t kLongestTileXml = 64 << 10;
    try {
        const Data data = locate(block);
        return data.file->read(data.offset - data.xmlBytes, std::min(data.xmlBytes, kLongestTileXml));
    } catch (const FileError&) {
        return {};
    }
}

CziPixel CziFile::pixelOf(const CziBlock& block) const {
    switch (block.pixelType) {
        case 0: return {DType::UInt8, 1};
        case 1: return {DType::UInt16, 1};
        case 2: return {DType::Float32, 1};
        case 3: return {DType::UInt8, 3};
        case 4: return {DType::UInt16, 3};
        case 8: return {DType::Float32, 3};
        case 9: return {DType::UInt8, 4};
        case 10: return {DType::Complex64, 1};
        case 11: return {DType::Complex64, 3};
        case 12: return {DType::Int32, 1};
        case 13: return {DType::Float64, 1};
        default:
            throw cannotRead(file_->path(), "Voxkiln does not know its pixel type " +
                                                std::to_string(block.pixelType) +
                                                "; export it from ZEN as OME-TIFF");
    }
}

std::uint64_t CziFile::decodedBytes(const CziBlock& block) const {
    const CziPixel pixel = pixelOf(block);
    requireValidShape(file_->path(), {block.planes, pixel.samples, {1, block.y.stored, block.x.stored}});
    return byteSize(pixel.dtype) * pixel.samples * block.planes * block.y.stored * block.x.stored;
}

fs::path CziFile::findPart(std::int32_t number) const {
    const fs::path& path = file_->path();
    const std::string ending = "(" + std::to_string(number) + ")" + pathToUtf8(path.extension());
    const std::string stem = pathToUtf8(path.stem());
    const std::array names{stem + ending, stem + " " + ending};
    for (const std::string& name : names) {
        fs::path candidate = path.parent_path() / pathFromUtf8(name);
        if (std::error_code ignored; fs::is_regular_file(candidate, ignored)) {
            const Header header = readHeader(RecordFile(candidate));
            if (header.part != number || header.primaryGuid != header_.primaryGuid) {
                throw cannotRead(path, "its part " + quote(name) + " belongs to another image");
            }
            return candidate;
        }
    }
    throw cannotRead(path, "its part " + quote(names.front()) + " is missing; keep all parts in one folder");
}

const fs::path& CziFile::requireReadable(const CziBlock& block) {
    if (block.compression != kCziPlain && block.compression != kCziZstd &&
        block.compression != kCziZstdWithHeader && block.compression != kCziJpegXr) {
        throw cannotRead(file_->path(),
                         "it is compressed with " + cziCompressionName(block.compression) +
                             ", which Voxkiln does not decode; save it from ZEN uncompressed or with "
                             "zstd, or open it in Fiji and save it as TIFF");
    }
    const std::uint64_t leastBytes =
        kCziFixedPartBytes + decodedBytes(block) / (block.compression == kCziPlain ? 1 : kBestZstdRatio);
    if (block.filePart == header_.part) {
        file_->require(block.position, leastBytes);
        return file_->path();
    }
    if (!otherParts_.contains(block.filePart)) {
        const fs::path path = findPart(block.filePart);
        otherParts_.emplace(block.filePart, Part{path, fileSize(path)});
    }
    const Part& part = otherParts_.at(block.filePart);
    if (block.position > part.size || leastBytes > part.size - block.position) {
        throw cannotRead(part.path, "the file is cut short or damaged");
    }
    return part.path;
}

const fs::path& CziFile::pathOf(const CziBlock& block) const {
    return block.filePart == header_.part ? file_->path() : otherParts_.at(block.filePart).path;
}

CziFile::Data CziFile::locate(const CziBlock& block) const {
    constexpr std::uint64_t kSizesBytes = 16;
    constexpr const char* kPart = "image data";
    // Parts are opened anew each time, because there may be more of them than we can keep open.
    Data data{block.filePart == header_.part ? file_ : std::make_shared<RecordFile>(pathOf(block))};
    const std::vector<std::byte> bytes =
        data.file->read(block.position, kCziSegmentHeaderBytes + kSizesBytes + kCziEntryBytes);
    FieldReader fields(bytes, *data.file, kPart);
    const bool isBlock = fields.text(16) == "ZISRAWSUBBLOCK";
    fields.take(16);
    data.xmlBytes = fields.number<std::uint32_t>();
    fields.take(sizeof(std::uint32_t));
    data.size = fields.number<std::uint64_t>();
    fields.take(kCziEntryBytes - sizeof(std::uint32_t));
    const std::uint64_t entryBytes = kCziEntryBytes + kCziDimensionBytes * fields.number<std::uint32_t>();
    data.offset = block.position + kCziSegmentHeaderBytes +
                  std::max(kCziFixedPartBytes, kSizesBytes + entryBytes) + data.xmlBytes;
    if (!isBlock || (block.compression == kCziPlain && data.size < decodedBytes(block))) {
        throw data.file->damaged(kPart);
    }
    data.file->require(data.offset, data.size);
    return data;
}

std::vector<std::byte> CziFile::decode(const CziBlock& block) const {
    const Data data = locate(block);
    if (block.compression == kCziJpegXr) {
        const CziPixel pixel = pixelOf(block);
        const auto valueBytes = static_cast<std::int64_t>(byteSize(pixel.dtype));
        std::vector<std::byte> pixels = PackedPicture{PictureCodec::JpegXr,
                                                      data.file->path(),
                                                      data.offset,
                                                      data.size,
                                                      std::int64_t{block.y.stored} * block.planes,
                                                      block.x.stored,
                                                      pixel.samples,
                                                      valueBytes}
                                            .decode();
        for (auto at = pixels.begin(); pixel.samples > 1 && at != pixels.end();
             at += pixel.samples * valueBytes) {
            std::swap_ranges(at, at + valueBytes,
                             at + 2 * valueBytes);  // to blue first, as the others are stored
        }
        if constexpr (std::endian::native != std::endian::little) {
            swapBytes(pixels, valueBytes);
        }
        return pixels;
    }
    const std::vector<std::byte> packed = data.file->read(data.offset, data.size);
    FieldReader fields(packed, *data.file, "zstd data");
    bool lowBytesFirst = false;
    if (block.compression == kCziZstdWithHeader) {
        // The header's own length, then perhaps entry 1, whose lowest bit tells of the packing.
        const auto length = fields.number<std::uint8_t>();
        if (length != 1 && (length != 3 || fields.number<std::uint8_t>() != 1)) {
            throw data.file->damaged("zstd data");
        }
        lowBytesFirst = length == 3 && (fields.number<std::uint8_t>() & 1) != 0;
    }
    const std::uint64_t size = decodedBytes(block);
    std::vector<std::byte> pixels = decompressUpTo(Codec::Zstd, fields.rest(), size, data.file->path());
    if (pixels.size() != size || (lowBytesFirst && pixelOf(block).dtype != DType::UInt16)) {
        throw data.file->damaged("zstd data");
    }
    if (!lowBytesFirst) {
        return pixels;
    }
    std::vector<std::byte> values(size);
    unshuffle(pixels, values, sizeof(std::uint16_t));
    return values;
}

}  // namespace voxkiln
