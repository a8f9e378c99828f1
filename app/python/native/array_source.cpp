#include "app/python/native/array_source.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <random>

namespace voxkiln::python {
namespace {

template <std::size_t kBytes>
void gatherRow(const std::byte* from, std::int64_t stride, std::int64_t count, std::byte* to) {
    for (std::int64_t x = 0; x < count; ++x) {
        std::memcpy(to + x * kBytes, from + x * stride, kBytes);
    }
}

template <std::size_t kBytes>
void reverseEach(std::span<std::byte> numbers) {
    for (std::size_t start = 0; start < numbers.size(); start += kBytes) {
        std::reverse(&numbers[start], &numbers[start] + kBytes);
    }
}

}  // namespace

std::string freshIdentity() {
    // The random part keeps an unfinished export of another process from being resumed with other voxels.
    static const std::string process =
        std::to_string(std::random_device()()) + "-" + std::to_string(std::random_device()());
    static std::atomic<std::uint64_t> count = 0;
    return "array " + process + " " + std::to_string(++count);
}

void ArraySource::readFrame(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const {
    const auto bytes = static_cast<std::int64_t>(byteSize(info_.dtype));
    const auto gather = bytes == 1   ? gatherRow<1>
                        : bytes == 2 ? gatherRow<2>
                        : bytes == 4 ? gatherRow<4>
                                     : gatherRow<8>;
    const std::byte* start =
        first_.get() + (frame.t * strides_[0] + frame.c * strides_[1] + box[kX].begin * strides_[4]);
    const bool rowsArePacked = strides_[4] == bytes;
    // Rows that follow each other are copied as one.
    const std::int64_t rows = rowsArePacked && strides_[3] == box[kX].size() * bytes ? box[kY].size() : 1;
    const std::int64_t count = rows * box[kX].size();
    std::byte* to = out.data();
    for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
        for (std::int64_t y = box[kY].begin; y < box[kY].end; y += rows, to += count * bytes) {
            const std::byte* from = start + (z * strides_[2] + y * strides_[3]);
            if (rowsArePacked) {
                std::memcpy(to, from, count * bytes);
            } else {
                gather(from, strides_[4], count, to);
            }
        }
    }
    if (const std::size_t size = componentSize(info_.dtype); swapped_ && size > 1) {
        (size == 2 ? reverseEach<2> : size == 4 ? reverseEach<4> : reverseEach<8>)(out);
    }
}

}  // namespace voxkiln::python
