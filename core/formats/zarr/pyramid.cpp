#include "core/formats/zarr/pyramid.h"

#include <algorithm>
#include <cmath>

#include "core/base/worker_pool.h"
#include "core/store/chunk_assembler.h"

namespace voxkiln::zarr {
namespace {

/// Results arrive plane by plane, so the chunks that one plane touches should fit in memory together.
constexpr std::uint64_t kLargestChunkLayer = 64 << 20;
constexpr std::int64_t kCoarsestSide = 256;
constexpr int kQuickEffort = 1;
constexpr int kThoroughEffort = 5;

/// About a million voxels. Each side is even, or 1, or the whole axis, so halving never crosses a chunk.
Index3 chunkSizeFor(const VolumeInfo& info) {
    const Index3& size = info.shape.space;
    const std::uint64_t planeBytes = size[kY] * size[kX] * byteSize(info.dtype);
    std::int64_t depth = 16;
    while (depth > 1 && (depth * planeBytes > kLargestChunkLayer || depth >= 2 * size[kZ])) {
        depth /= 2;
    }
    const std::int64_t side = depth > 4 ? 256 : depth > 1 ? 512 : 1024;
    return {depth, side, side};
}

/// `to` holds `from` with each axis divided by `step`, rounding up. At an odd edge the last voxel counts
/// twice, which leaves the mean that of the voxels that exist.
template <class Voxel>
void shrink(const Voxel* from, const Index3& size, const Index3& step, bool averaged, Voxel* to) {
    using Sum = std::conditional_t<std::is_integral_v<Voxel>, std::int64_t, double>;
    const auto last = [&](Axis axis, std::int64_t first) {
        return std::min(first + step[axis], size[axis]) - 1;
    };
    const auto row = [&](std::int64_t z, std::int64_t y) { return from + (z * size[kY] + y) * size[kX]; };
    for (std::int64_t z = 0; z < size[kZ]; z += step[kZ]) {
        for (std::int64_t y = 0; y < size[kY]; y += step[kY]) {
            const std::array rows{row(z, y), row(z, last(kY, y)), row(last(kZ, z), y),
                                  row(last(kZ, z), last(kY, y))};
            for (std::int64_t x = 0; x < size[kX]; x += step[kX]) {
                if (!averaged) {
                    *to++ = rows[0][x];
                    continue;
                }
                const std::int64_t next = last(kX, x);
                Sum sum = 0;
                for (const Voxel* values : rows) {
                    sum += static_cast<Sum>(values[x]) + static_cast<Sum>(values[next]);
                }
                if constexpr (std::is_integral_v<Voxel>) {
                    *to++ = static_cast<Voxel>((sum + 4) >> 3);
                } else {
                    *to++ = static_cast<Voxel>(sum / 8);
                }
            }
        }
    }
}

void writeCoarserChunk(const WrittenLevel& finer, const WrittenLevel& level, std::int64_t number,
                       const VolumeInfo& info) {
    const Box box = level.chunking.boxOf(number);
    const bool averaged = isAveraged(info, box.c.begin);
    Box spanned = box;
    Index3 step{};
    for (const Axis axis : kAxes) {
        step[axis] = level.factor[axis] / finer.factor[axis];
        spanned.space[axis] = {box.space[axis].begin * step[axis],
                               std::min(box.space[axis].end * step[axis], finer.chunking.shape.space[axis])};
    }
    std::vector<std::byte> voxels(box.space.voxels() * byteSize(level.dtype));
    std::vector<std::byte> shrunk;
    for (const std::int64_t source : finer.chunking.touching(spanned)) {
        const Box3 from = finer.chunking.boxOf(source).space;
        Box3 to;
        for (const Axis axis : kAxes) {
            to[axis] = {from[axis].begin / step[axis], divideRoundingUp(from[axis].end, step[axis])};
        }
        const std::vector<std::byte> loaded = finer.load(source);
        shrunk.resize(to.voxels() * byteSize(level.dtype));
        visitDType(level.dtype == DType::Complex64 ? DType::UInt64 : level.dtype, [&](auto zero) {
            using Voxel = decltype(zero);
            shrink(reinterpret_cast<const Voxel*>(loaded.data()), from.size(), step, averaged,
                   reinterpret_cast<Voxel*>(shrunk.data()));
        });
        copyBetweenBoxes(to, shrunk, to, voxels, box.space);
    }
    level.store(number, voxels);
}

}  // namespace

std::vector<WrittenLevel> planPyramid(const std::filesystem::path& folder, const VolumeInfo& info,
                                      bool compress) {
    const Index3 chunk = chunkSizeFor(info);
    const Vector3 voxel = Placement::of(info.spacing).steps();
    WrittenLevel level{
        {}, folder.parent_path(), {info.shape}, info.dtype, compress ? kThoroughEffort : kQuickEffort};
    Index3& size = level.chunking.shape.space;
    std::vector<WrittenLevel> levels;
    while (true) {
        level.folder = folder / std::to_string(levels.size());
        for (const Axis axis : kAxes) {
            level.chunking.chunk[axis] = std::min(chunk[axis], size[axis]);
        }
        levels.push_back(level);
        if (std::max(size[kY], size[kX]) <= kCoarsestSide) {
            return levels;
        }
        // Planes are merged only once that keeps the voxels nearer to cubes.
        const auto side = [&](Axis axis) { return voxel[axis] * static_cast<double>(level.factor[axis]); };
        const bool halvesZ = chunk[kZ] > 1 && side(kZ) < std::sqrt(2.0) * std::max(side(kY), side(kX));
        for (const Axis axis : kAxes) {
            if (size[axis] > 1 && (axis != kZ || halvesZ)) {
                size[axis] = divideRoundingUp(size[axis], 2);
                level.factor[axis] *= 2;
            }
        }
    }
}

bool isAveraged(const VolumeInfo& info, std::int64_t channel) {
    return !isDiscrete(info.content[channel]) && std::ranges::count(kAllDTypes, info.dtype) > 0;
}

void fillPyramid(const std::vector<WrittenLevel>& levels, const VolumeInfo& info, const JobControl& control) {
    double total = 0;
    for (const WrittenLevel& level : std::span(levels).subspan(1)) {
        total += static_cast<double>(level.chunking.count());
    }
    WorkerPool pool(encodingLanes());
    std::size_t done = 0;
    for (std::size_t index = 1; index < levels.size(); ++index) {
        const WrittenLevel& level = levels[index];
        pool.forEach(level.chunking.count(), [&](std::size_t item, std::size_t lane) {
            if (lane == 0 && control.onProgress) {
                control.onProgress({"Writing coarser levels", static_cast<double>(done + item) / total});
            }
            control.throwIfCancelled();
            if (const auto number = static_cast<std::int64_t>(item); !level.has(number)) {
                writeCoarserChunk(levels[index - 1], level, number, info);
            }
        });
        done += level.chunking.count();
    }
}

}  // namespace voxkiln::zarr
