#include "core/formats/records.h"

#include "core/base/text.h"

namespace voxkiln {

RecordFile::RecordFile(const std::filesystem::path& path)
    : path_(path), size_(fileSize(path)), file_(path, RandomAccessFile::Mode::Read) {}

void RecordFile::require(std::uint64_t offset, std::uint64_t count) const {
    if (!holds(offset, count)) {
        throw cannotRead(path_, "the file is cut short or damaged: it refers to data past its end");
    }
}

std::vector<std::byte> RecordFile::read(std::uint64_t offset, std::uint64_t count) const {
    require(offset, count);
    std::vector<std::byte> bytes(count);
    file_.read(offset, bytes);
    return bytes;
}

std::vector<std::byte> RecordFile::readMetadata(std::uint64_t offset, std::uint64_t count) const {
    require(offset, count);
    if (count > kLargestMetadataBlock) {
        throw cannotRead(path_,
                         "a block of its metadata is larger than " + formatBytes(kLargestMetadataBlock));
    }
    return read(offset, count);
}

void RecordFile::readValues(const StoredRows& stored, std::size_t numberBytes,
                            std::span<std::byte> out) const {
    readRows(file_, stored, out);
    if constexpr (std::endian::native != std::endian::little) {
        swapBytes(out, numberBytes);
    }
}

FileError RecordFile::damaged(const std::string& part) const {
    return cannotRead(path_, "its " + part + " is damaged");
}

std::span<const std::byte> FieldReader::take(std::uint64_t count) {
    if (count > rest_.size()) {
        throw file_.damaged(part_);
    }
    const std::span<const std::byte> field = rest_.first(count);
    rest_ = rest_.subspan(count);
    return field;
}

std::string_view FieldReader::text(std::uint64_t count) {
    const std::string_view padded = asCharacters(take(count));
    return padded.substr(0, padded.find('\0'));
}

void copyStoredRows(std::span<const std::byte> from, const StoredRows& stored, std::size_t numberBytes,
                    std::span<std::byte> out, std::int64_t outRowBytes) {
    for (std::int64_t row = 0; row < stored.rows; ++row) {
        const std::span<std::byte> to = out.subspan(row * outRowBytes, stored.columns * stored.valueBytes);
        copyValues(&from[stored.start + row * stored.rowBytes], stored.step, to.data(), 1, stored.columns,
                   stored.valueBytes);
        if constexpr (std::endian::native != std::endian::little) {
            swapBytes(to, numberBytes);
        }
    }
}

}  // namespace voxkiln
