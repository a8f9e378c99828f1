#include "core/formats/chunks.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/base/error.h"
#include "core/base/worker_pool.h"
#include "core/store/codecs.h"

namespace voxkiln {
namespace {

std::vector<std::byte> patternedBytes(std::size_t size) {
    std::vector<std::byte> bytes(size);
    for (std::size_t i = 0; i < size; ++i) {
        bytes[i] = static_cast<std::byte>(i % 7 * (i % 3));
    }
    return bytes;
}

class Codecs : public testing::TestWithParam<Codec> {};

TEST_P(Codecs, DataComesBack) {
    const std::vector<std::byte> data = patternedBytes(200'002);
    const std::vector<std::byte> packed = compress(GetParam(), data, 1, 2);
    EXPECT_LT(packed.size(), data.size() / 10);
    std::vector<std::byte> out(data.size());
    decompress(GetParam(), packed, out, "a");
    EXPECT_EQ(out, data);
    EXPECT_EQ(decompressUpTo(GetParam(), packed, data.size(), "a"), data);
    EXPECT_THROW(decompressUpTo(GetParam(), packed, data.size() - 1, "a"), FileError);
}

TEST_P(Codecs, WrongSizeAndShortDataAreRefused) {
    const std::vector<std::byte> packed = compress(GetParam(), patternedBytes(1000), 1);
    for (const std::size_t size : {0, 999, 1001}) {
        std::vector<std::byte> out(size);
        EXPECT_THROW(decompress(GetParam(), packed, out, "a"), FileError) << size;
    }
    std::vector<std::byte> out(1000);
    for (std::size_t size = 0; size < packed.size(); ++size) {
        EXPECT_THROW(decompress(GetParam(), std::span(packed).first(size), out, "a"), FileError) << size;
    }
}

INSTANTIATE_TEST_SUITE_P(All, Codecs, testing::Values(Codec::Zlib, Codec::Gzip, Codec::Zstd, Codec::Blosc));

std::int32_t valueOfPlace(std::int64_t c, std::int64_t z, std::int64_t y, std::int64_t x) {
    return static_cast<std::int32_t>(((c * 100 + z) * 100 + y) * 100 + x);
}

TEST(Chunks, AnyAxisOrderReadsRightAndNoChunkIsDecodedTwice) {
    std::atomic<int> decoded = 0;
    // Within a chunk the order is Z, X, C, Y.
    const ChunkedArray array(
        "a", {"XZYC", {11, 5, 7, 3}, {4, 2, 3, 2}, 4, {1, 0, 3, 2}}, [&](const ChunkIndex& index) {
            ++decoded;
            std::vector<std::byte> chunk(48 * sizeof(std::int32_t));
            for (std::int64_t i = 0; i < 48; ++i) {
                const std::int32_t value = valueOfPlace(index[3] * 2 + i / 3 % 2, index[1] * 2 + i / 24,
                                                        index[2] * 3 + i % 3, index[0] * 4 + i / 6 % 4);
                std::memcpy(&chunk[i * sizeof(value)], &value, sizeof(value));
            }
            return chunk;
        });
    EXPECT_EQ(array.grid().volumeShape(), (Shape{1, 3, {5, 7, 11}}));
    const Box3 box = Box3::at({1, 2, 3}, {4, 5, 7});
    WorkerPool(4).forEach(12, [&](std::size_t item, std::size_t) {
        const auto c = static_cast<std::int64_t>(item / 4);
        std::vector<std::int32_t> out(box.voxels());
        array.read({0, c}, box, std::as_writable_bytes(std::span(out)));
        for (std::int64_t i = 0; i < box.voxels(); ++i) {
            ASSERT_EQ(out[i], valueOfPlace(c, 1 + i / 35, 2 + i / 7 % 5, 3 + i % 7));
        }
    });
    EXPECT_EQ(decoded, 3 * 3 * 3 * 2);
}

TEST(Chunks, OneValueFillsAChunkAndOtherSizesAreRefused) {
    const ChunkedArray array("a", {"YX", {2, 6}, {2, 2}, 1, {}}, [](const ChunkIndex& index) {
        return std::vector<std::byte>(index[1] == 2 ? 3 : 1, static_cast<std::byte>(index[1] + 1));
    });
    std::vector<std::uint8_t> out(6);
    array.read({}, Box3::of({1, 2, 3}), std::as_writable_bytes(std::span(out)));
    EXPECT_EQ(out, (std::vector<std::uint8_t>{1, 1, 2, 1, 1, 2}));
    EXPECT_THROW(array.read({}, Box3::of({1, 1, 6}), std::as_writable_bytes(std::span(out))), FileError);
}

TEST(Chunks, ImpossibleGridsAreRefused) {
    EXPECT_THROW(ChunkedArray("a", {"YX", {2, 2}, {2, 0}, 1, {}}, {}), FileError);
    EXPECT_THROW(ChunkedArray("a", {"XX", {2, 2}, {2, 2}, 1, {}}, {}), FileError);
    EXPECT_THROW(ChunkedArray("a", {"YX", {2, 2}, {1LL << 40, 1LL << 40}, 1, {}}, {}), FileError);
    EXPECT_THROW(ChunkedArray("a", {"YX", {2, 2}, {2, 2}, 1, {1, 1}}, {}), FileError);
}

TEST(Chunks, TheCacheDropsTheOldestAndForgetsFailures) {
    ChunkCache cache(25'000);
    std::vector<std::int64_t> decoded;
    const auto want = [&](std::int64_t number) {
        cache.forEach(
            1, [&](std::size_t) { return ChunkIndex{number}; },
            [&](const ChunkIndex&) {
                decoded.push_back(number);
                return number < 0 ? throw FileError("damaged") : std::vector<std::byte>(10'000);
            },
            [](const ChunkIndex&, std::span<const std::byte>) {});
    };
    for (const int number : {1, 2, 1, 3, 1, 2}) {
        want(number);
    }
    EXPECT_THROW(want(-1), FileError);
    EXPECT_THROW(want(-1), FileError);
    EXPECT_EQ(decoded, (std::vector<std::int64_t>{1, 2, 3, 2, -1, -1}));
}

}  // namespace
}  // namespace voxkiln
