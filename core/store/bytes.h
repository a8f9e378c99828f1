#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "core/base/platform.h"

namespace voxkiln {

/// Reverses each value of `valueBytes` bytes.
void swapBytes(std::span<std::byte> values, std::size_t valueBytes);

/// Turns the 16-bit floats in the first half of `floats` into the 32-bit ones that fill it.
void widenHalves(std::span<std::byte> floats);

/// Copies `count` values, which lie `fromStep` values apart, to places `toStep` values apart.
void copyValues(const std::byte* from, std::size_t fromStep, std::byte* to, std::size_t toStep,
                std::size_t count, std::size_t valueBytes);

/// Turns `rows` rows of values into as many columns.
void transposeValues(std::span<const std::byte> from, std::span<std::byte> to, std::size_t rows,
                     std::size_t valueBytes);

/// A rectangle of values within a larger array.
struct StoredRows {
    std::uint64_t start = 0;    ///< the offset of the first value
    std::int64_t rowBytes = 0;  ///< from one row to the next
    std::int64_t step = 1;      ///< from one value to the next, in values
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t valueBytes = 1;
};

/// Fills `out` with the rectangle, without gaps.
void readRows(const RandomAccessFile& file, const StoredRows& stored, std::span<std::byte> out);

/// The number that starts `bytes`.
template <class Number>
Number decodeNumber(std::span<const std::byte> bytes, std::endian order) {
    std::array<std::byte, sizeof(Number)> copy{};
    std::copy_n(bytes.begin(), copy.size(), copy.begin());
    if (order != std::endian::native) {
        std::reverse(copy.begin(), copy.end());
    }
    return std::bit_cast<Number>(copy);
}

template <class Number>
Number readNumber(const RandomAccessFile& file, std::uint64_t offset, std::endian order) {
    std::array<std::byte, sizeof(Number)> bytes{};
    file.read(offset, bytes);
    return decodeNumber<Number>(bytes, order);
}

/// The bytes of numbers, in the host's byte order.
template <class... Number>
std::string bytesOf(Number... numbers) {
    std::string bytes;
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
    return bytes;
}

}  // namespace voxkiln
