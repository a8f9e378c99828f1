#include "core/ops/engine/region.h"

#include <limits>
#include <utility>

#include "core/device/memory_pool.h"
#include "core/ops/engine/elementwise.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

/// As in kernels/elementwise/runs.cl.
struct VoxelRun {
    std::int64_t from;
    std::int64_t to;
    std::int64_t length;
};

constexpr std::size_t kMostRunsInALaunch = 1 << 14;

void tryMovingRuns(Context& context, const KernelSpec& kernel);

void moveRuns(Context& context, const DeviceBuffer& in, const DeviceArray& out,
              const std::vector<VoxelRun>& runs, std::uint64_t bits = 0) {
    if (runs.empty()) {
        return;
    }
    const std::size_t bytes = byteSize(out.dtype);
    const KernelSpec spec{.file = "elementwise/runs.cl",
                          .name = "move_runs",
                          .defines = {{"VOXEL", bytes == 1   ? "uchar"
                                                : bytes == 2 ? "ushort"
                                                : bytes == 4 ? "uint"
                                                             : "ulong"}},
                          .trial = tryMovingRuns};
    runOverRows(context, spec, {1, std::ssize(runs), std::ranges::max(runs, {}, &VoxelRun::length).length},
                {in, out, context.memory().tableOf(runs), KernelArgument::toInt(std::ssize(runs)), bits});
}

void tryMovingRuns(Context& context, const KernelSpec& kernel) {
    const std::string& type = kernel.defines.at("VOXEL");
    const DType dtype = type == "uchar"    ? DType::UInt8
                        : type == "ushort" ? DType::UInt16
                        : type == "uint"   ? DType::UInt32
                                           : DType::Float64;
    const Specimen in(context, dtype, {1, 1, 700}, 200);
    const Specimen out(context, dtype, {1, 1, 700}, 200, 1);
    moveRuns(context, in.array.buffer, out.array, {{400, 1, 299}, {7, 350, 2}});
    moveRuns(context, nullptr, out.array, {{0, 400, 290}});
    expectVoxels(context, out.array, [&](const Index3& at) {
        const std::int64_t x = at[kX];
        return x >= 1 && x < 300      ? in({0, 0, x + 399})
               : x == 350 || x == 351 ? in({0, 0, x - 343})
               : x >= 400 && x < 690  ? 0
                                      : out(at);
    });
}

/// Shows `visit` where each row starts in an array that holds `box`, and its recorded stretches of x.
void forEachRecordedRow(const Region& region, const Box3& box,
                        const std::function<void(std::int64_t, const std::vector<Range>&)>& visit) {
    // A band meets few of a mosaic's tiles.
    constexpr std::int64_t kRowsInBand = 64;
    const Recorded inBox = region.recorded.around(region.frame, box);
    std::int64_t start = 0;
    for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
        for (std::int64_t top = box[kY].begin; top < box[kY].end; top += kRowsInBand) {
            const Range rows{top, std::min(top + kRowsInBand, box[kY].end)};
            const Recorded inBand = inBox.around(region.frame, {{Range{z, z + 1}, rows, box[kX]}});
            for (std::int64_t y = rows.begin; y < rows.end; ++y, start += box[kX].size()) {
                visit(start, inBand.inRow(region.frame, z, y, box[kX]));
            }
        }
    }
}

void fillUnrecorded(Context& context, const Patch& patch, const Region& region, std::uint64_t bits) {
    if (region.holds(patch.box)) {
        return;
    }
    const Range& x = patch.box[kX];
    std::vector<VoxelRun> gaps;
    forEachRecordedRow(region, patch.box, [&](std::int64_t start, const std::vector<Range>& stretches) {
        for (std::size_t index = 0; index <= stretches.size(); ++index) {
            const Range gap{index == 0 ? x.begin : stretches[index - 1].end,
                            index == stretches.size() ? x.end : stretches[index].begin};
            if (gap.size() > 0) {
                gaps.push_back({0, start + gap.begin - x.begin, gap.size()});
            }
        }
        if (gaps.size() >= kMostRunsInALaunch) {
            moveRuns(context, nullptr, patch.array, std::exchange(gaps, {}), bits);
        }
    });
    moveRuns(context, nullptr, patch.array, gaps, bits);
}

}  // namespace

void visitRecorded(Context& context, const Patch& patch, const Region& region,
                   const std::function<void(const DeviceArray&)>& visit) {
    if (region.holds(patch.box)) {
        visit(patch.array);
        return;
    }
    // Little enough for the slack that every tile has.
    const std::int64_t mostVoxels = std::min<std::int64_t>(patch.box.voxels() / 8, 1 << 26);
    std::vector<VoxelRun> runs;
    std::int64_t voxels = 0;
    const auto passOn = [&] {
        if (voxels > 0) {
            const DeviceArray packed =
                context.memory().allocate(patch.array.dtype, {1, 1, std::exchange(voxels, 0)});
            moveRuns(context, patch.array.buffer, packed, std::exchange(runs, {}));
            visit(packed);
        }
    };
    forEachRecordedRow(region, patch.box, [&](std::int64_t start, const std::vector<Range>& stretches) {
        for (const Range& stretch : stretches) {
            if (voxels + stretch.size() > mostVoxels || runs.size() == kMostRunsInALaunch) {
                passOn();
            }
            runs.push_back({start + stretch.begin - patch.box[kX].begin, voxels, stretch.size()});
            voxels += stretch.size();
        }
    });
    passOn();
}

void clearUnrecorded(Context& context, const Patch& patch, const Region& region) {
    fillUnrecorded(context, patch, region, 0);
}

void markUnrecorded(Context& context, const Patch& patch, const Region& region) {
    fillUnrecorded(context, patch, region, floatAsBits(std::numeric_limits<double>::quiet_NaN()));
}

Patch withGapsAsNan(Context& context, const Patch& patch, const Box3& box, const Region& region) {
    Patch copy{applyMap(context, patch.array, {"MAP_CONVERT", DType::Float32}, {box.relativeTo(patch.box)}),
               box};
    markUnrecorded(context, copy, region);
    return copy;
}

}  // namespace voxkiln
