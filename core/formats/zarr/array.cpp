#include "core/formats/zarr/array.h"

#include <numeric>

#include "core/base/files.h"
#include "core/base/platform_disk.h"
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

/// As far as the file goes.
std::vector<std::byte> readPartOf(const fs::path& file, const FilePart& part) {
    const std::uint64_t available = fileSize(file);
    if (part.kind == FilePart::Whole && available > part.size) {
        throw cannotRead(file, "it is damaged: a chunk is far larger than its voxels");
    }
    const std::uint64_t size = std::min(part.size, available);
    const std::uint64_t offset =
        std::min(part.kind == FilePart::Last ? available - size : part.offset, available);
    std::vector<std::byte> bytes(std::min(size, available - offset));
    RandomAccessFile(file, RandomAccessFile::Mode::Read).read(offset, bytes);
    return bytes;
}

FileError missingChunk(const fs::path& file) {
    return cannotRead(file, "this chunk is missing, so the store is incomplete; copy or export it again");
}

/// A store that is dated ahead of our clock comes from a server whose dates tell us nothing.
fs::file_time_type momentOfOpening(const StoreNode& node) {
    std::error_code ignored;
    const fs::file_time_type now = fs::file_time_type::clock::now();
    const bool ahead = std::max(dateOfWriting(node.file, ignored), dateOfWriting(node.folder, ignored)) > now;
    return ahead ? fs::file_time_type::max() : now;
}

}  // namespace

StoredArray::StoredArray(const StoreNode& node, ArrayEncoding encoding, bool allChunks,
                         const StoreNode& image, Reach reach)
    : folder_(node.folder),
      metadataFile_(node.file),
      imageFile_(image.file),
      store_(node.store),
      reach_(reach),
      encoding_(std::move(encoding)),
      allChunks_(allChunks),
      opened_(momentOfOpening(node)),
      shardIndexes_(kShardIndexCache),
      chunks_(
          folder_, encoding_.grid, [this](const ChunkIndex& index) { return decodeChunk(index); },
          store_ ? store_->lanes() : 1) {
    fileOf(ChunkIndex(encoding_.grid.shape.size()));  // so that a store of links is refused on opening
}

std::vector<std::byte> StoredArray::decodeChunk(const ChunkIndex& index) const {
    if (encoding_.sharding) {
        return decodeFromShard(index);
    }
    const fs::path file = fileOf(index);
    std::optional<std::vector<std::byte>> stored = fetch(file, {FilePart::Whole, largestChunk()});
    return stored ? decodeStored(file, std::move(*stored)) : encoding_.fill;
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
    std::uint64_t offset = kNotInShard;
    std::uint64_t size = kNotInShard;
    shardIndexes_.forEach(
        1, [&](std::size_t) { return shard; }, [&](const ChunkIndex&) { return readShardIndex(file); },
        [&](const ChunkIndex&, std::span<const std::byte> entries) {
            if (!entries.empty()) {
                offset = decodeNumber<std::uint64_t>(entries.subspan(entry * kIndexEntryBytes),
                                                     std::endian::native);
                size = decodeNumber<std::uint64_t>(entries.subspan(entry * kIndexEntryBytes + 8),
                                                   std::endian::native);
            }
        });
    if (offset == kNotInShard && size == kNotInShard) {
        return encoding_.fill;
    }
    if (size == 0 || size > largestChunk() || offset > kMostVoxels) {
        throw cannotRead(file, "it is damaged: a chunk is far larger than its voxels, or has no place");
    }
    std::optional<std::vector<std::byte>> stored = fetch(file, {FilePart::From, size, offset});
    if (!stored) {
        throw changedWhileOpen(file);
    }
    return decodeStored(file, std::move(*stored));
}

std::vector<std::byte> StoredArray::decodeStored(const fs::path& file, std::vector<std::byte> stored) const {
    const std::size_t bytes = encoding_.grid.chunkBytes();
    if (!encoding_.holdsHalves) {
        return encoding_.codecs.decode(std::move(stored), bytes, componentSize(encoding_.dtype), file);
    }
    std::vector<std::byte> values = encoding_.codecs.decode(std::move(stored), bytes / 2, 2, file);
    values.resize(bytes);
    widenHalves(values);
    return values;
}

std::vector<std::byte> StoredArray::readShardIndex(const fs::path& file) const {
    const Sharding& sharding = *encoding_.sharding;
    const std::size_t size = std::accumulate(sharding.chunksPerShard.begin(), sharding.chunksPerShard.end(),
                                             kIndexEntryBytes, std::multiplies());
    const std::size_t stored = size + sizeof(std::uint32_t) * sharding.indexCodecs.layers.size();
    std::optional<std::vector<std::byte>> index =
        fetch(file, {sharding.indexAtEnd ? FilePart::Last : FilePart::From, stored});
    return index ? sharding.indexCodecs.decode(std::move(*index), size, sizeof(std::uint64_t), file)
                 : std::vector<std::byte>();
}

std::optional<std::vector<std::byte>> StoredArray::fetch(const fs::path& file, const FilePart& part) const {
    std::optional<std::vector<std::byte>> bytes;
    if (store_) {
        bytes = store_->read(file, part);
    } else if (!isAbsent(file)) {
        bytes = readPartOf(file, part);
        requireAsOpened(file);
    }
    if (!bytes && allChunks_) {
        throw missingChunk(file);
    }
    if (bytes && part.kind != FilePart::Whole && bytes->size() < part.size) {
        throw cannotRead(file, "it is cut short or damaged: it ends before the data that it promises");
    }
    return bytes;
}

fs::path StoredArray::fileOf(const ChunkIndex& index) const {
    std::string key = encoding_.keyPrefix;
    for (std::size_t i = 0; i < index.size(); ++i) {
        key.append(i == 0 ? "" : encoding_.keySeparator).append(std::to_string(index[i]));
    }
    fs::path file = folder_ / key;
    if (reach_ == Reach::OwnFolder && !store_) {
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
        throw missingChunk(file);
    }
    requireAsOpened(nearest);  // deleting a chunk dates its folder
    return true;
}

void StoredArray::requireAsOpened(const fs::path& fileOrFolder) const {
    std::error_code ignored;
    // A date that is still to come is from another clock.
    if (const auto date = dateOfWriting(fileOrFolder, ignored);
        date > opened_ && date <= fs::file_time_type::clock::now()) {
        throw changedWhileOpen(fileOrFolder);
    }
}

}  // namespace voxkiln::zarr
