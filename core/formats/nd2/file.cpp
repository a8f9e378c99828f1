#include "core/formats/nd2/file.h"

#include <algorithm>

#include "core/base/text.h"

namespace voxkiln {
namespace {

constexpr std::string_view kNd2Magic = "\xDA\xCE\xBE\x0A";
constexpr std::string_view kNd2MapEnd = "ND2 CHUNK MAP SIGNATURE 0000001!";
constexpr std::string_view kNd2FramePrefix = "ImageDataSeq|";
constexpr std::string_view kNd2ValuesPrefix = "CustomData|";
constexpr std::uint64_t kNd2ChunkHeaderBytes = 16;

}  // namespace

Nd2File::Nd2File(const std::filesystem::path& path) : file_(path) {
    const std::vector<std::byte> head = file_.read(0, 8);
    if (asCharacters(head).ends_with("jP  ")) {
        throw cannotRead(path,
                         "it is an old ND2 with JPEG 2000 compression, which Voxkiln does not decode; "
                         "open it in Fiji or NIS-Elements and save it as TIFF");
    }
    if (!asCharacters(head).starts_with(kNd2Magic)) {
        throw cannotRead(path, "it is not an ND2 file");
    }
    readChunkMap();
}

void Nd2File::readChunkMap() {
    constexpr const char* kPart = "list of chunks";
    constexpr std::uint64_t kTailBytes = kNd2MapEnd.size() + sizeof(std::uint64_t);
    const std::vector<std::byte> tail = file_.read(file_.size() - kTailBytes, kTailBytes);
    FieldReader last(tail, file_, kPart);
    if (last.text(kNd2MapEnd.size()) != kNd2MapEnd) {
        throw cannotRead(file_.path(),
                         "the file is cut short, or was never finished; NIS-Elements may repair it");
    }
    const Extent map = locate(last.number<std::uint64_t>(), "ND2 FILEMAP SIGNATURE NAME 0001!", kPart);
    const std::vector<std::byte> bytes = file_.readMetadata(map.offset, map.size);
    FieldReader fields(bytes, file_, kPart);
    while (!asCharacters(fields.rest()).starts_with(kNd2MapEnd)) {
        const std::string_view name = asCharacters(fields.take(asCharacters(fields.rest()).find('!')));
        fields.take(1);
        const auto position = fields.number<std::uint64_t>();
        fields.take(sizeof(std::uint64_t));  // a size, which not every writer gets right
        if (name.starts_with(kNd2FramePrefix)) {
            if (const std::optional<std::int64_t> number =
                    parseInteger(name.substr(kNd2FramePrefix.size()))) {
                frames_[*number] = position;
            }
        } else if (name.starts_with("Image") || name.starts_with(kNd2ValuesPrefix)) {
            metadata_[std::string(name)] = position;
        }
    }
}

Nd2File::Extent Nd2File::locate(std::uint64_t position, const std::string& name, const char* part) const {
    const std::vector<std::byte> header = file_.read(position, kNd2ChunkHeaderBytes + name.size());
    FieldReader fields(header, file_, part);
    const bool isChunk = fields.text(kNd2Magic.size()) == kNd2Magic;
    const auto nameBytes = fields.number<std::uint32_t>();
    const Extent data{position + kNd2ChunkHeaderBytes + nameBytes, fields.number<std::uint64_t>()};
    if (!isChunk || nameBytes < name.size() || fields.text(name.size()) != name) {
        throw file_.damaged(part);
    }
    file_.require(data.offset, data.size);
    return data;
}

Nd2Variant Nd2File::readMetadata(const std::string& name, const std::string& suffix) const {
    const std::array chunks{name + "LV" + suffix, name + suffix};
    for (const std::string& chunk : chunks) {
        if (const auto found = metadata_.find(chunk); found != metadata_.end()) {
            const Extent data = locate(found->second, chunk + "!", "metadata");
            return parseNd2Variant(file_.readMetadata(data.offset, data.size), file_);
        }
    }
    return {};
}

std::vector<double> Nd2File::readFrameValues(const std::string& name) const {
    const auto found = metadata_.find(std::string(kNd2ValuesPrefix) + name);
    if (found == metadata_.end()) {
        return {};
    }
    try {
        const Extent data = locate(found->second, found->first + "!", "metadata");
        const std::vector<std::byte> bytes = file_.readMetadata(data.offset, data.size);
        FieldReader fields(bytes, file_, "metadata");
        std::vector<double> values(bytes.size() / sizeof(double));
        std::ranges::generate(values, [&] { return fields.number<double>(); });
        return values;
    } catch (const FileError&) {
        return {};
    }
}

Nd2File::Extent Nd2File::locateFrame(std::int64_t number) const {
    constexpr std::uint64_t kTimeStampBytes = 8;
    const Extent data =
        locate(frames_.at(number), std::string(kNd2FramePrefix) + std::to_string(number) + "!", "image data");
    if (data.size < kTimeStampBytes) {
        throw file_.damaged("image data");
    }
    return {data.offset + kTimeStampBytes, data.size - kTimeStampBytes};
}

}  // namespace voxkiln
