#include "core/formats/zarr/shards.h"

#include <utility>

#include "core/base/files.h"
#include "core/formats/zarr/encoding.h"
#include "core/store/bytes.h"
#include "core/store/paths.h"

namespace voxkiln::zarr {
namespace {

namespace fs = std::filesystem;

Chunking shardsOf(const WrittenLevel& level) {
    Chunking shards = level.chunking;
    std::ranges::transform(shards.chunk, chunksPerShard(level), shards.chunk.begin(), std::multiplies());
    return shards;
}

fs::path shardFile(const WrittenLevel& level, std::int64_t number) {
    return fileOfChunk(level.folder / "c", shardsOf(level), number);
}

template <class Number>
void appendLittleEndian(std::vector<std::byte>& bytes, Number number) {
    for (std::size_t place = 0; place < sizeof number; ++place) {
        bytes.push_back(static_cast<std::byte>(number >> 8 * place));
    }
}

void packShard(const WrittenLevel& level, std::int64_t number) {
    const Box shard = shardsOf(level).boxOf(number);
    const fs::path target = shardFile(level, number);
    createFoldersIn(level.scratch, target.parent_path());
    RandomAccessFile file(target, RandomAccessFile::Mode::Write);
    std::vector<std::byte> index;
    std::vector<fs::path> packed;
    std::uint64_t end = 0;
    forEachVoxelOf(Box3::of(chunksPerShard(level)), [&](Index3 corner) {
        std::ranges::transform(corner, level.chunking.chunk, corner.begin(), std::multiplies());
        std::ranges::transform(corner, shard.space.begin(), corner.begin(), std::plus());
        const Box3 first = Box3::at(corner, {1, 1, 1});
        if (!shard.space.contains(first)) {
            index.resize(index.size() + 2 * sizeof end, std::byte{0xFF});
            return;
        }
        packed.push_back(fileOfChunk(level.folder, level.chunking,
                                     level.chunking.touching(Box::in(shard.frame(0), first)).front()));
        const std::string chunk = readSmallFile(packed.back(), UINT32_MAX);
        file.write(end, std::as_bytes(std::span(chunk)));
        appendLittleEndian(index, std::exchange(end, end + chunk.size()));
        appendLittleEndian<std::uint64_t>(index, chunk.size());
    });
    appendLittleEndian(index, crc32c(index));
    file.write(end, index);
    for (const fs::path& chunk : packed) {
        std::error_code ignored;
        fs::remove(chunk, ignored);
    }
}

}  // namespace

Index3 chunksPerShard(const WrittenLevel& level) {
    constexpr std::int64_t kMostAlongAnAxis = 4;
    Index3 counts{};
    for (const Axis axis : kAxes) {
        counts[axis] = std::min(
            divideRoundingUp(level.chunking.shape.space[axis], level.chunking.chunk[axis]), kMostAlongAnAxis);
    }
    return counts;
}

void packIntoShards(const WrittenLevel& level, const JobControl& control) {
    for (std::int64_t number = 0; number < shardsOf(level).count(); ++number) {
        control.throwIfCancelled();
        packShard(level, number);
    }
    for (std::int64_t t = 0; t < level.chunking.shape.t; ++t) {
        std::error_code ignored;
        fs::remove_all(level.folder / std::to_string(t), ignored);
    }
}

bool hasAllShards(const WrittenLevel& level) {
    std::int64_t number = shardsOf(level).count();
    for (std::error_code ignored; number > 0 && fs::is_regular_file(shardFile(level, number - 1), ignored);) {
        --number;
    }
    return number == 0;
}

}  // namespace voxkiln::zarr
