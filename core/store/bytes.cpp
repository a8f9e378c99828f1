#include "core/store/bytes.h"

#include <cstring>
#include <type_traits>
#include <vector>

namespace voxkiln {
namespace {

/// Reading this many unwanted bytes between two rows costs about as much as another system call.
constexpr std::int64_t kLargestGapToReadOver = 8 << 10;
constexpr std::int64_t kBatchBytes = 256 << 10;

/// Makes the size a constant, so that the loops below compile to plain moves.
template <class Function>
void withConstantSize(std::size_t valueBytes, Function function) {
    switch (valueBytes) {
        case 1: return function(std::integral_constant<std::size_t, 1>{});
        case 2: return function(std::integral_constant<std::size_t, 2>{});
        case 4: return function(std::integral_constant<std::size_t, 4>{});
        default: return function(std::integral_constant<std::size_t, 8>{});
    }
}

}  // namespace

void swapBytes(std::span<std::byte> values, std::size_t valueBytes) {
    withConstantSize(valueBytes, [&](auto size) {
        // Eight bytes at a time: swap neighbouring bytes, then pairs, then halves.
        std::size_t at = 0;
        for (std::uint64_t word = 0; size > 1 && at + sizeof(word) <= values.size(); at += sizeof(word)) {
            std::memcpy(&word, &values[at], sizeof(word));
            word = (word & 0x00FF00FF00FF00FF) << 8 | (word >> 8 & 0x00FF00FF00FF00FF);
            if (size > 2) {
                word = (word & 0x0000FFFF0000FFFF) << 16 | (word >> 16 & 0x0000FFFF0000FFFF);
            }
            if (size > 4) {
                word = word << 32 | word >> 32;
            }
            std::memcpy(&values[at], &word, sizeof(word));
        }
        for (; size > 1 && at < values.size(); at += size) {
            std::reverse(&values[at], &values[at] + size);
        }
    });
}

void widenHalves(std::span<std::byte> floats) {
    for (std::size_t index = floats.size() / sizeof(float); index-- > 0;) {
        const std::uint32_t half =
            decodeNumber<std::uint16_t>(floats.subspan(2 * index), std::endian::native);
        const std::uint32_t bits = (half & 0x7FFF) << 13;
        // The exponents' biases differ by 112, which a product mends for the tiny values too.
        const float size = (half & 0x7C00) == 0x7C00 ? std::bit_cast<float>(bits | 0x7F800000)
                                                     : std::bit_cast<float>(bits) * 0x1p112F;
        const float value = (half & 0x8000) != 0 ? -size : size;
        std::memcpy(&floats[index * sizeof value], &value, sizeof value);
    }
}

void copyValues(const std::byte* from, std::size_t fromStep, std::byte* to, std::size_t toStep,
                std::size_t count, std::size_t valueBytes) {
    if (fromStep == 1 && toStep == 1) {
        std::memcpy(to, from, count * valueBytes);
        return;
    }
    withConstantSize(valueBytes, [&](auto size) {
        for (std::size_t i = 0; i < count; ++i) {
            std::memcpy(to + i * toStep * size, from + i * fromStep * size, size);
        }
    });
}

void transposeValues(std::span<const std::byte> from, std::span<std::byte> to, std::size_t rows,
                     std::size_t valueBytes) {
    // In squares that stay in the processor's cache, copied along their longer side.
    constexpr std::size_t kValuesInSquare = 1024;
    const std::size_t columns = from.size() / valueBytes / rows;
    const std::size_t narrow = std::min<std::size_t>({rows, columns, 16});
    const std::size_t height = rows <= columns ? narrow : kValuesInSquare / narrow;
    const std::size_t width = kValuesInSquare / height;
    for (std::size_t top = 0; top < rows; top += height) {
        for (std::size_t left = 0; left < columns; left += width) {
            const std::size_t down = std::min(height, rows - top);
            const std::size_t across = std::min(width, columns - left);
            const std::byte* source = &from[(top * columns + left) * valueBytes];
            std::byte* target = &to[(left * rows + top) * valueBytes];
            for (std::size_t line = 0; line < std::min(down, across); ++line) {
                if (down <= across) {
                    copyValues(source + line * columns * valueBytes, 1, target + line * valueBytes, rows,
                               across, valueBytes);
                } else {
                    copyValues(source + line * valueBytes, columns, target + line * rows * valueBytes, 1,
                               down, valueBytes);
                }
            }
        }
    }
}

void readRows(const RandomAccessFile& file, const StoredRows& stored, std::span<std::byte> out) {
    const auto& [start, rowBytes, step, rows, columns, valueBytes] = stored;
    const std::int64_t wantedBytes = columns * valueBytes;
    if (wantedBytes == rowBytes) {
        file.read(start, out);
        return;
    }
    const std::int64_t spanBytes = ((columns - 1) * step + 1) * valueBytes;
    const std::int64_t batchRows = rowBytes - spanBytes > kLargestGapToReadOver
                                       ? 1
                                       : std::clamp<std::int64_t>(kBatchBytes / rowBytes, 1, rows);
    std::vector<std::byte> batch((batchRows - 1) * rowBytes + spanBytes);
    for (std::int64_t first = 0; first < rows; first += batchRows) {
        const std::int64_t count = std::min(batchRows, rows - first);
        file.read(start + first * rowBytes, std::span(batch).first((count - 1) * rowBytes + spanBytes));
        for (std::int64_t row = 0; row < count; ++row) {
            copyValues(&batch[row * rowBytes], step, &out[(first + row) * wantedBytes], 1, columns,
                       valueBytes);
        }
    }
}

}  // namespace voxkiln
