#include "core/jobs/copy.h"

#include <algorithm>
#include <thread>

#include "core/base/read_cache_limit.h"
#include "core/base/worker_pool.h"
#include "core/formats/file_source.h"
#include "core/store/chunk_cache.h"
#include "core/volume/raw_layout.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kSmallestRun = 1 << 20;
constexpr std::int64_t kLargestRun = 16 << 20;
constexpr unsigned kMostLanes = 8;

/// Where the chunks that one plane touches do not fit the reader's cache, each would be decoded again for
/// every plane. The box is then cut into rows of chunks.
std::vector<Box3> bandsToCopy(const Source& source, const Box3& box, std::int64_t planeBytes) {
    const auto* file = dynamic_cast<const FileSource*>(&source);
    const Index3 chunk = file != nullptr ? file->contents().chunk : Index3{};
    const double layerBytes = static_cast<double>(planeBytes) * static_cast<double>(chunk[kZ]);
    if (chunk[kZ] <= 1 || chunk[kY] < 1 ||
        2 * layerBytes <=
            static_cast<double>(std::min(ChunkCache::capacityFor(layerBytes), ReadCacheLimit::now()))) {
        return {box};
    }
    std::vector<Box3> bands;
    for (std::int64_t z = box[kZ].begin / chunk[kZ] * chunk[kZ]; z < box[kZ].end; z += chunk[kZ]) {
        for (std::int64_t y = box[kY].begin / chunk[kY] * chunk[kY]; y < box[kY].end; y += chunk[kY]) {
            bands.push_back(intersection(box, Box3::at({z, y, 0}, {chunk[kZ], chunk[kY], box[kX].end})));
        }
    }
    return bands;
}

}  // namespace

void copyVoxels(const Source& source, const Box& box, Sink& sink, const JobControl& control) {
    // Whole planes where they fit, because a compressed plane is often one strip.
    const auto voxelBytes = static_cast<std::int64_t>(byteSize(source.info().dtype));
    const std::int64_t planeBytes = box.space[kY].size() * box.space[kX].size() * voxelBytes;
    const std::int64_t runVoxels = std::clamp(planeBytes, kSmallestRun, kLargestRun) / voxelBytes;
    std::vector<Box3> runs;
    for (const Box3& band : bandsToCopy(source, box.space, planeBytes)) {
        std::ranges::copy(splitIntoRuns(band, runVoxels), std::back_inserter(runs));
    }
    const std::size_t count = runs.size() * box.frameCount();
    // Interleaved channels share their strips or chunks, which should be decoded once.
    const std::size_t together = source.origin().axes.ends_with('C') ? box.c.size() : 1;

    WorkerPool pool(std::clamp(std::thread::hardware_concurrency(), 1U, kMostLanes));
    std::vector<std::vector<std::byte>> buffers(pool.lanes());
    pool.forEach(count, [&](std::size_t item, std::size_t lane) {
        if (lane == 0 && control.onProgress) {
            control.onProgress({"Writing", static_cast<double>(item) / static_cast<double>(count)});
        }
        control.throwIfCancelled();
        const std::size_t place = item / together;
        const Frame frame =
            box.frame(static_cast<std::int64_t>(place / runs.size() * together + item % together));
        const Box3& run = runs[place % runs.size()];
        std::vector<std::byte>& buffer = buffers[lane];
        buffer.resize(run.voxels() * voxelBytes);
        source.read(Box::in(frame, run), buffer);
        sink.write({frame.t - box.t.begin, frame.c - box.c.begin}, run.relativeTo(box.space), buffer);
    });
    if (control.onProgress) {
        control.onProgress({"Writing", 1});
    }
}

}  // namespace voxkiln
