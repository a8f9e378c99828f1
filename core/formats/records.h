#pragma once

#include <string_view>

#include "core/formats/file_source.h"
#include "core/formats/limits.h"
#include "core/store/bytes.h"

// Little-endian records whose offsets and sizes cannot be trusted.

namespace voxkiln {

class RecordFile {
public:
    explicit RecordFile(const std::filesystem::path& path);

    const std::filesystem::path& path() const { return path_; }
    std::uint64_t size() const { return size_; }
    bool holds(std::uint64_t offset, std::uint64_t count) const {
        return offset <= size_ && count <= size_ - offset;
    }
    /// Throws FileError unless the file holds these bytes.
    void require(std::uint64_t offset, std::uint64_t count) const;
    std::vector<std::byte> read(std::uint64_t offset, std::uint64_t count) const;
    /// As `read`, but refuses more than any real file's metadata takes.
    std::vector<std::byte> readMetadata(std::uint64_t offset, std::uint64_t count) const;
    /// Fills `out` with the rectangle, in the host's byte order.
    void readValues(const StoredRows& stored, std::size_t numberBytes, std::span<std::byte> out) const;
    /// "its `part` is damaged".
    FileError damaged(const std::string& part) const;

private:
    std::filesystem::path path_;
    std::uint64_t size_;
    RandomAccessFile file_;
};

/// Takes fields from the front of some bytes, and throws `file.damaged(part)` if they run out.
class FieldReader {
public:
    FieldReader(std::span<const std::byte> bytes, const RecordFile& file, const char* part)
        : rest_(bytes), file_(file), part_(part) {}

    std::size_t left() const { return rest_.size(); }
    std::span<const std::byte> rest() const { return rest_; }
    std::span<const std::byte> take(std::uint64_t count);
    /// A field of `count` bytes, up to its first zero.
    std::string_view text(std::uint64_t count);
    template <class Number>
    Number number() {
        return decodeNumber<Number>(take(sizeof(Number)), std::endian::little);
    }

private:
    std::span<const std::byte> rest_;
    const RecordFile& file_;
    const char* part_;
};

inline std::string_view asCharacters(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Copies a rectangle of little-endian values in memory to rows `outRowBytes` apart, in the host's byte
/// order.
void copyStoredRows(std::span<const std::byte> from, const StoredRows& stored, std::size_t numberBytes,
                    std::span<std::byte> out, std::int64_t outRowBytes);

}  // namespace voxkiln
