#include "core/formats/zarr/array.h"

#include <numeric>

#include "core/base/files.h"
#include "core/formats/companions.h"
#include "core/formats/file_source.h"
#include "core/store/bytes.h"

namespace voxkiln::zarr {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kShardIndexCache = 32 << 20;
/// A shard's index has an offset and a size for each chunk.
constexpr std::size_t kIndexEntryBytes = 16;
constexpr std::uint64_t kNotInShard = ~std::uint64_t{0};

std::vector<std::byte> readByteRange(const fs::path& file, std::uint64_t offset, std::uint64_t size) {
    const std::uint64_t available = fileSize(file);
    if (size > available || offset > available - size) {
        throw cannotRead(file, "it is cut short or damaged: it ends before the data that it promises");
    }
    std::vector<std::byte> bytes(size);
    RandomAccessFile(file, RandomAccessFile::Mode::Read).read(offset, bytes);
    return bytes;
}

/// A store that is dated ahead of our clock comes from a server whose dates tell us nothing.
fs::file_time_type momentOfOpening(const StoreNode& node) {
    std::error_code ignored;
    const fs::file_time_type now = fs::file_time_type::clock::now();
    const bool ahead =
        std::max(fs::last_write_time(node.file, ignored), fs::last_write_time(node.folder, ignored)) > now;
    return ahead ? fs::file_time_type::max() : now;
}

}  // namespace

StoredArray::StoredArray(const StoreNode& node, ArrayEncoding encoding, bool allChunks,
                         const StoreNode& image, Reach reach)
    : folder_(node.folder),
      metadataFile_(node.file),
      imageFile_(image.file),
      reach_(reach),
      encoding_(std::move(encoding)),
      allChunks_(allChunks),
      opened_(momentOfOpening(node)),
      shardIndexes_(kShardIndexCache),
      chunks_(folder_, encoding_.grid, [this](const ChunkIndex& index) { return decodeChunk(index); }) {
    fileOf(ChunkIndex(encoding_.grid.shape.size()));  // so that a store of links is refused on opening
}

std::vector<std::byte> StoredArray::decodeChunk(const ChunkIndex& index) const {
    if (encoding_.sharding) {
        return decodeFromShard(index);
    }
    const fs::path file = fileOf(index);
    return isAbsent(file) ? encoding_.fill : decodeRange(file, 0, fileSize(file));
}

std::vector<std::byte> StoredArray::decodeFromShard(const ChunkIndex& index) const {
    const Sharding& sharding = *encoding_.sharding;
    ChunkIndex shard = index;
    std::size_t entry = 0;
    for (const std::size_t dimension : sharding.indexOrder) {
        const std::int64_t count = sharding.chunksPerShard[dimension];
        shard[dimension] /= count;
        entry = entry * count + index[dimension] % count;
    }
    const fs::path file = fileOf(shard);
    if (isAbsent(file)) {
        return encoding_.fill;
    }
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    shardIndexes_.forEach(
        1, [&](std::size_t) { return shard; }, [&](const ChunkIndex&) { return readShardIndex(file); },
        [&](const ChunkIndex&, std::span<const std::byte> entries) {
            offset =
                decodeNumber<std::uint64_t>(entries.subspan(entry * kIndexEntryBytes), std::endian::native);
            size = decodeNumber<std::uint64_t>(entries.subspan(entry * kIndexEntryBytes + 8),
                                               std::endian::native);
        });
    return offset == kNotInShard && size == kNotInShard ? encoding_.fill : decodeRange(file, offset, size);
}

std::vector<std::byte> StoredArray::decodeRange(const fs::path& file, std::uint64_t offset,
                                                std::uint64_t size) const {
    const std::size_t chunkBytes = encoding_.grid.chunkBytes();
    if (size > 2 * chunkBytes + (1 << 16)) {
        throw cannotRead(file, "it is damaged: a chunk is far larger than its voxels");
    }
    std::vector<std::byte> stored = readByteRange(file, offset, size);
    requireAsOpened(file);
    return encoding_.codecs.decode(std::move(stored), chunkBytes, componentSize(encoding_.dtype), file);
}

std::vector<std::byte> StoredArray::readShardIndex(const fs::path& file) const {
    const Sharding& sharding = *encoding_.sharding;
    const std::size_t size = std::accumulate(sharding.chunksPerShard.begin(), sharding.chunksPerShard.end(),
                                             kIndexEntryBytes, std::multiplies());
    const std::size_t stored = size + sizeof(std::uint32_t) * sharding.indexCodecs.layers.size();
    const std::uint64_t offset = sharding.indexAtEnd ? fileSize(file) - stored : 0;
    std::vector<std::byte> index = readByteRange(file, offset, stored);
    requireAsOpened(file);
    return sharding.indexCodecs.decode(std::move(index), size, sizeof(std::uint64_t), file);
}

fs::path StoredArray::fileOf(const ChunkIndex& index) const {
    std::string key = encoding_.keyPrefix;
    for (std::size_t i = 0; i < index.size(); ++i) {
        key.append(i == 0 ? "" : encoding_.keySeparator).append(std::to_string(index[i]));
    }
    fs::path file = folder_ / key;
    if (reach_ == Reach::OwnFolder) {
        fileNamedBy(imageFile_, pathToUtf8(file.lexically_proximate(imageFile_.parent_path())), reach_);
    }
    return file;
}

bool StoredArray::isAbsent(const fs::path& file) const {
    // A broken link, or a file that we may not see, is not absent: reading it tells what is wrong.
    std::error_code failure;
    fs::path nearest = file;
    while (nearest != folder_ && nearest.has_relative_path() &&
           !fs::exists(fs::symlink_status(nearest, failure)) &&
           failure == std::errc::no_such_file_or_directory) {
        nearest = nearest.parent_path();
    }
    if (nearest == file) {
        return false;
    }
    if (allChunks_ || !fs::is_directory(nearest, failure) || !fs::exists(metadataFile_, failure)) {
        throw cannotRead(file, "this chunk is missing, so the store is incomplete; copy or export it again");
    }
    requireAsOpened(nearest);  // deleting a chunk dates its folder
    return true;
}

void StoredArray::requireAsOpened(const fs::path& fileOrFolder) const {
    std::error_code ignored;
    // A date that is still to come is from another clock.
    if (const auto date = fs::last_write_time(fileOrFolder, ignored);
        date > opened_ && date <= fs::file_time_type::clock::now()) {
        throw changedWhileOpen(fileOrFolder);
    }
}

}  // namespace voxkiln::zarr
