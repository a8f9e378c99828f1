#pragma once

#include <bit>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/store/bytes.h"

// libtiff decodes for us, but we read the directories: it refuses or misreads those of LSM, rounds ratios,
// and loads every field of every page, which is slow for a stack of many planes.

namespace voxkiln {

/// An open TIFF whose header has been read. Many threads may read from it.
class TiffBytes {
public:
    /// Throws FileError if it is not a TIFF.
    explicit TiffBytes(std::filesystem::path path);

    const std::filesystem::path& path() const { return path_; }
    const RandomAccessFile& bytes() const { return file_; }
    std::uint64_t size() const { return size_; }
    std::endian byteOrder() const { return byteOrder_; }
    bool bigTiff() const { return bigTiff_; }
    std::uint64_t firstDirectory() const { return firstDirectory_; }

    bool holds(std::uint64_t offset, std::uint64_t count) const {
        return offset <= size_ && count <= size_ - offset;
    }
    /// For metadata. Throws FileError, before it allocates, if the file does not hold them or they are too
    /// many.
    std::string bytesAt(std::uint64_t offset, std::uint64_t count) const;
    template <class Number>
    Number numberAt(std::uint64_t offset) const {
        return readNumber<Number>(file_, offset, byteOrder_);
    }
    /// The number at `at` in bytes that came from this file.
    template <class Number>
    Number numberIn(std::string_view stored, std::size_t at) const {
        return decodeNumber<Number>(std::as_bytes(std::span(stored)).subspan(at), byteOrder_);
    }
    /// Two 32-bit numbers, divided. Nothing if the second is zero.
    std::optional<double> ratioAt(std::uint64_t offset) const;

protected:
    /// Pages may all point to one large field, and would then take a time that grows with the square of the
    /// file's size. This limits the sum of the large reads to come, which must then be on one thread.
    void limitMetadataReads();

private:
    std::filesystem::path path_;
    std::uint64_t size_;  ///< asked for first, which refuses a pipe: opening one would wait for ever
    RandomAccessFile file_;
    mutable std::optional<std::uint64_t> metadataBytesLeft_;
    std::endian byteOrder_ = std::endian::little;
    bool bigTiff_ = false;
    std::uint64_t firstDirectory_ = 0;
};

struct TiffField {
    std::uint16_t type = 0;
    std::uint64_t count = 0;
    std::uint64_t offset = 0;  ///< of the value, even if it lies within the entry
};

/// The fields of one page. What lies past the end of the file is a FileError.
class TiffDirectory {
public:
    static constexpr std::uint64_t kAll = UINT64_MAX;

    TiffDirectory(const TiffBytes& file, std::uint64_t offset);

    const TiffBytes& file() const { return file_; }
    std::uint64_t offset() const { return offset_; }
    /// The offset of the next page's directory, or 0 after the last.
    std::uint64_t next() const;

    /// The first of that tag: Micro-Manager writes two descriptions.
    std::optional<TiffField> field(std::uint16_t tag) const;
    /// Up to `most` of a field's integers, from the `first` on. Empty if there is no such field.
    std::vector<std::uint64_t> numbers(std::uint16_t tag, std::uint64_t first = 0,
                                       std::uint64_t most = kAll) const;
    std::uint64_t number(std::uint16_t tag, std::uint64_t fallback) const;
    /// Up to `most` values of a field, as they are stored.
    std::string values(std::uint16_t tag, std::uint64_t most = kAll) const;
    /// In UTF-8.
    std::string text(std::uint16_t tag, std::uint64_t most = kAll) const;

private:
    std::string bytesAt(std::uint64_t offset, std::uint64_t count) const;
    std::uint64_t unsignedIn(std::string_view stored, std::size_t at, std::size_t width) const;

    const TiffBytes& file_;
    std::uint64_t offset_;
    std::size_t wordBytes_;
    std::string nearby_;  ///< the bytes from `offset_` on, where most values lie too
    std::uint64_t link_ = 0;
    std::vector<std::pair<std::uint16_t, TiffField>> fields_;
};

}  // namespace voxkiln
