#include "core/volume/raw_layout.h"

#include <algorithm>

namespace voxkiln {

void forEachRun(const VolumeInfo& whole, Frame frame, const Box3& box,
                const std::function<void(const ByteRun&)>& visit) {
    const Index3& full = whole.shape.space;
    const Index3 size = box.size();
    const bool wholeRows = size[kX] == full[kX];
    const std::int64_t rowsPerRun = wholeRows ? size[kY] : 1;
    const std::int64_t planesPerRun = wholeRows && size[kY] == full[kY] ? size[kZ] : 1;
    const std::size_t voxelBytes = byteSize(whole.dtype);
    const std::int64_t firstPlane = (frame.t * whole.shape.c + frame.c) * full[kZ];

    ByteRun run{0, 0, planesPerRun * rowsPerRun * size[kX] * voxelBytes};
    for (std::int64_t z = box[kZ].begin; z < box[kZ].end; z += planesPerRun) {
        for (std::int64_t y = box[kY].begin; y < box[kY].end; y += rowsPerRun) {
            run.inWhole = (((firstPlane + z) * full[kY] + y) * full[kX] + box[kX].begin) * voxelBytes;
            visit(run);
            run.inBox += run.size;
        }
    }
}

std::vector<Box3> splitIntoRuns(const Box3& box, std::int64_t mostVoxels) {
    Index3 step{};
    std::int64_t room = mostVoxels;
    for (const Axis axis : {kX, kY, kZ}) {
        step[axis] = std::clamp<std::int64_t>(room, 1, box[axis].size());
        room /= box[axis].size();
    }
    std::vector<Box3> runs;
    for (std::int64_t z = box[kZ].begin; z < box[kZ].end; z += step[kZ]) {
        for (std::int64_t y = box[kY].begin; y < box[kY].end; y += step[kY]) {
            for (std::int64_t x = box[kX].begin; x < box[kX].end; x += step[kX]) {
                runs.push_back(intersection(box, Box3::at({z, y, x}, step)));
            }
        }
    }
    return runs;
}

}  // namespace voxkiln
