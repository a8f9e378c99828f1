#include "core/formats/chunks.h"

#include <algorithm>
#include <numeric>

#include "core/formats/file_source.h"
#include "core/store/bytes.h"

namespace voxkiln {
namespace {

constexpr std::string_view kGridAxes = "TCZYX";
constexpr std::string_view kSpatialGridAxes = "ZYX";
constexpr double kLargestChunkBytes = 2.0 * (1 << 30);

ChunkGrid checkedGrid(const std::filesystem::path& file, ChunkGrid grid) {
    const std::size_t rank = grid.axes.size();
    std::vector<std::size_t> cOrder(rank);
    std::iota(cOrder.begin(), cOrder.end(), 0);
    if (grid.order.empty()) {
        grid.order = cOrder;
    }
    const auto empty = [](std::int64_t length) { return length < 1; };
    const auto repeated = [&](char letter) { return std::ranges::count(grid.axes, letter) > 1; };
    if (grid.shape.size() != rank || grid.chunk.size() != rank || std::ranges::any_of(grid.shape, empty) ||
        std::ranges::any_of(grid.chunk, empty) || std::ranges::any_of(kGridAxes, repeated) ||
        !std::ranges::is_permutation(grid.order, cOrder)) {
        throw cannotRead(file, "its axes, size and chunk size do not fit together");
    }
    requireValidShape(file, grid.volumeShape());
    auto bytes = static_cast<double>(grid.valueBytes);
    for (const std::int64_t length : grid.chunk) {
        bytes *= static_cast<double>(length);
    }
    if (bytes > kLargestChunkBytes) {
        throw cannotRead(file, "its chunks are larger than 2 GiB; save it with smaller chunks");
    }
    return grid;
}

/// The bytes of the chunks that one plane touches.
double layerBytes(const ChunkGrid& grid) {
    auto bytes = static_cast<double>(grid.chunkBytes());
    for (std::size_t i = 0; i < grid.axes.size(); ++i) {
        if (grid.axes[i] == 'Y' || grid.axes[i] == 'X') {
            bytes *= static_cast<double>(divideRoundingUp(grid.shape[i], grid.chunk[i]));
        }
    }
    return bytes;
}

}  // namespace

Shape ChunkGrid::volumeShape() const {
    Shape volume;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        if (kGridAxes.find(axes[i]) != std::string_view::npos) {
            axisLength(volume, axes[i]) = shape[i];
        }
    }
    return volume;
}

std::size_t ChunkGrid::chunkBytes() const {
    return std::accumulate(chunk.begin(), chunk.end(), valueBytes, std::multiplies());
}

ChunkedArray::ChunkedArray(const std::filesystem::path& file, ChunkGrid grid, ChunkCache::Decode decode,
                           std::size_t lanes)
    : file_(file),
      grid_(checkedGrid(file, std::move(grid))),
      decode_(std::move(decode)),
      strides_(grid_.axes.size()),
      cache_(ChunkCache::capacityFor(layerBytes(grid_)), lanes) {
    std::int64_t stride = 1;
    for (std::size_t place = grid_.order.size(); place-- > 0;) {
        strides_[grid_.order[place]] = stride;
        stride *= grid_.chunk[grid_.order[place]];
    }
}

void ChunkedArray::read(Frame frame, const Box3& box, std::span<std::byte> out) const {
    const std::array<Range, 5> byLetter{Range{frame.t, frame.t + 1}, Range{frame.c, frame.c + 1}, box[kZ],
                                        box[kY], box[kX]};
    std::vector<Range> wanted;
    std::vector<Range> chunks;
    std::size_t count = 1;
    for (std::size_t i = 0; i < grid_.axes.size(); ++i) {
        const std::size_t letter = kGridAxes.find(grid_.axes[i]);
        wanted.push_back(letter == std::string_view::npos ? Range{0, 1} : byLetter[letter]);
        chunks.push_back({wanted[i].begin / grid_.chunk[i], divideRoundingUp(wanted[i].end, grid_.chunk[i])});
        count *= chunks[i].size();
    }
    const auto indexOf = [&](std::size_t item) {
        ChunkIndex index(chunks.size());
        auto rest = static_cast<std::int64_t>(item);
        for (std::size_t i = chunks.size(); i-- > 0; rest /= chunks[i].size()) {
            index[i] = chunks[i].begin + rest % chunks[i].size();
        }
        return index;
    };
    cache_.forEach(count, indexOf, decode_, [&](const ChunkIndex& index, std::span<const std::byte> chunk) {
        copyPart(index, chunk, wanted, box, out);
    });
}

void ChunkedArray::copyPart(const ChunkIndex& index, std::span<const std::byte> chunk,
                            const std::vector<Range>& wanted, const Box3& box,
                            std::span<std::byte> out) const {
    const std::size_t valueBytes = grid_.valueBytes;
    const bool constant = chunk.size() == valueBytes;
    if (!constant && chunk.size() != grid_.chunkBytes()) {
        throw cannotRead(file_, "a chunk is damaged: it holds " + std::to_string(chunk.size()) +
                                    " bytes instead of " + std::to_string(grid_.chunkBytes()));
    }
    Box3 part = box;
    Index3 step{0, 0, 0};
    std::int64_t first = 0;
    for (std::size_t i = 0; i < index.size(); ++i) {
        const std::int64_t start = index[i] * grid_.chunk[i];
        const Range shared{std::max(wanted[i].begin, start), std::min(wanted[i].end, start + grid_.chunk[i])};
        const std::int64_t stride = constant ? 0 : strides_[i];
        first += (shared.begin - start) * stride;
        if (const std::size_t axis = kSpatialGridAxes.find(grid_.axes[i]); axis != std::string_view::npos) {
            part.ranges[axis] = shared;
            step[axis] = stride;
        }
    }
    part = part.relativeTo(box);
    for (std::int64_t z = 0; z < part[kZ].size(); ++z) {
        for (std::int64_t y = 0; y < part[kY].size(); ++y) {
            const std::int64_t row = (part[kZ].begin + z) * box[kY].size() + part[kY].begin + y;
            copyValues(&chunk[(first + z * step[kZ] + y * step[kY]) * valueBytes], step[kX],
                       &out[(row * box[kX].size() + part[kX].begin) * valueBytes], 1, part[kX].size(),
                       valueBytes);
        }
    }
}

}  // namespace voxkiln
