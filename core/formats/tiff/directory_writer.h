#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

// libtiff writes a page's data itself and in order. To take boxes in any order, we lay out the directories.

namespace voxkiln {

/// Encodes the directories of one file.
class DirectoryWriter {
public:
    /// Values that do not fit within an entry are collected for `overflowOffset`, which must be even.
    DirectoryWriter(bool bigTiff, std::uint64_t overflowOffset, std::endian order = std::endian::native)
        : bigTiff_(bigTiff), overflowOffset_(overflowOffset), order_(order) {}

    static constexpr std::uint64_t kHeaderBytes = 16;
    /// An upper bound on the bytes of a directory.
    static constexpr std::int64_t largestDirectory(std::int64_t entries) { return 16 + 20 * entries; }

    /// The start of the file, padded to `kHeaderBytes`.
    std::string header(std::uint64_t firstDirectory) const;

    // Entries stay set from one directory to the next.
    /// `values` are in the file's byte order.
    void setStored(std::uint16_t tag, std::uint16_t type, std::string_view values);
    void setShort(std::uint16_t tag, std::uint16_t value);
    void setLong(std::uint16_t tag, std::uint32_t value);
    /// Offsets or counts of bytes, which are wider in BigTIFF.
    void setSizes(std::uint16_t tag, std::span<const std::uint64_t> values);
    void setText(std::uint16_t tag, const std::string& text);
    /// The nearest ratio to 1 / `step`.
    void setReciprocal(std::uint16_t tag, double step);
    void remove(std::uint16_t tag) { entries_.erase(tag); }

    /// The bytes of `directory`.
    std::uint64_t size() const { return bigTiff_ ? 16 + 20 * entries_.size() : 6 + 12 * entries_.size(); }
    /// `next` is the offset of the next one, or 0.
    std::string directory(std::uint64_t next) const;
    const std::string& overflow() const { return overflow_; }

private:
    template <class Number>
    std::string stored(Number number) const;
    std::string word(std::uint64_t value) const;

    bool bigTiff_;
    std::uint64_t overflowOffset_;
    std::endian order_;
    std::map<std::uint16_t, std::string> entries_;
    std::string overflow_;
};

}  // namespace voxkiln
