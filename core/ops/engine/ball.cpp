#include "core/ops/engine/ball.h"

#include <map>

#include "core/device/memory_pool.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

/// Keeps a voxel on the surface inside, however a length in micrometres was rounded.
constexpr double kBallSlack = 1 + 1e-9;
constexpr std::int64_t kMostBallChords = 1 << 20;
constexpr std::int64_t kMostBallLanes = 16;
constexpr std::int64_t kBallBlock = 4;

/// The middles of the chords along x, by half their length, the longest first. The last length is 0.
std::map<std::int64_t, std::vector<Index3>, std::greater<>> chordsOfBall(const Vector3& radii) {
    const Index3 reach = reachOfBall(radii);
    std::map<std::int64_t, std::vector<Index3>, std::greater<>> chords;
    chords.try_emplace(0);
    forEachVoxelOf(Box3::of({1, 1, 1}).grown({reach[kZ], reach[kY], 0}, {reach[kZ], reach[kY], 0}),
                   [&](const Index3& at) {
                       double rest = 1;
                       for (const Axis axis : {kZ, kY}) {
                           const auto offset = static_cast<double>(at[axis]);
                           rest -= offset == 0 ? 0 : std::pow(offset / (radii[axis] * kBallSlack), 2);
                       }
                       if (rest >= 0) {
                           const double half = radii[kX] * kBallSlack * std::sqrt(rest);
                           chords[static_cast<std::int64_t>(half)].push_back(at);
                       }
                   });
    return chords;
}

/// Its rows have room for the last vector of every stage.
Index3 ballKeySize(const Index3& window, const Index3& size) {
    return {size[kZ] + window[kZ] - 1, size[kY] + window[kY] - 1,
            roundUp(size[kX] + window[kX] - 1, kMostBallLanes) + kMostBallLanes};
}

void tryBall(Context& context, const KernelSpec& kernel) {
    const Specimen in = Specimen::forKernel(context, kernel, {3, 5, 139});
    const BallFilter filter{kernel.defines.at("FLIP") == "0" ? Fold::Maximum : Fold::Minimum,
                            {1, 2, 2},
                            {BorderMode::Constant, 3}};
    const auto extreme = [&](const Index3& at) {
        std::vector<double> values;
        forEachVoxelOf(Box3::at({-1, -2, -2}, {3, 5, 5}), [&](const Index3& by) {
            if (4 * by[kZ] * by[kZ] + by[kY] * by[kY] + by[kX] * by[kX] <= 4) {
                values.push_back(in.at(at + by, filter.border));
            }
        });
        return filter.fold == Fold::Maximum ? std::ranges::max(values) : std::ranges::min(values);
    };
    expectVoxels(context, applyBall(context, in.array, filter, {.dtype = kernel.type("OUT")}), extreme);
}

}  // namespace

Index3 reachOfBall(const Vector3& radii) {
    Index3 reach{};
    for (const Axis axis : kAxes) {
        reach[axis] = static_cast<std::int64_t>(radii[axis] * kBallSlack);
    }
    return reach;
}

Index3 windowOfReach(const Index3& reach) {
    return {2 * reach[kZ] + 1, 2 * reach[kY] + 1, 2 * reach[kX] + 1};
}

void BallFilter::check(DType input) const {
    if (window()[kZ] * window()[kY] > kMostBallChords) {
        throw UsageError("a ball of " + formatSize(window()) +
                         " voxels is too large; use shape=box, or bin the stack first");
    }
    if (border.mode == BorderMode::Constant) {
        keyOfCval(border.cval, input);
    }
}

Scratch BallFilter::scratch(DType input, const Index3& resultSize) const {
    const Index3 keys = ballKeySize(window(), resultSize);
    const std::uint64_t stage = resultSize[kZ] * resultSize[kY] * keys[kX] * byteSize(input);
    return {product(keys) * byteSize(input), stage, stage};
}

DeviceArray applyBall(Context& context, const DeviceArray& input, const BallFilter& filter,
                      const Output& output) {
    filter.check(input.dtype);
    MemoryPool& memory = context.memory();
    const Box3 region = output.region.value_or(input.box());
    const Index3 reach = reachOfBall(filter.radii);
    const auto bytes = static_cast<std::int64_t>(byteSize(input.dtype));
    const std::int64_t lanes = context.prefersVectors() ? std::min(32 / bytes, kMostBallLanes) : 1;
    DeviceArray result = memory.allocate(output.dtype.value_or(input.dtype), region.size());
    const auto kernel = [&](const char* name) {
        return KernelSpec{"filter/ball.cl",
                          name,
                          rowGroup(context),
                          {{"IN", dtypeName(input.dtype)},
                           {"OUT", dtypeName(result.dtype)},
                           {"STORED_KEY", storedKeyName(byteSize(input.dtype))},
                           {"LANES", std::to_string(lanes)},
                           {"BLOCK", std::to_string(kBallBlock)},
                           {"FLIP", filter.fold == Fold::Maximum ? "0" : "ULONG_MAX"}},
                          tryBall};
    };

    const DeviceArray keys = memory.allocate(input.dtype, ballKeySize(filter.window(), result.size));
    const auto tables =
        indexTables(Box3::at(region.grown(reach, reach).begin(), keys.size), input.size, filter.border.mode);
    const std::uint64_t outside =
        filter.border.mode == BorderMode::Constant ? keyOfCval(filter.border.cval, input.dtype) : 0;
    runOverRows(context, kernel("pad_keys"), keys.size,
                {input, input.size, keys, keys.size, memory.tableOf(tables[kZ]), memory.tableOf(tables[kY]),
                 memory.tableOf(tables[kX]), outside});

    const auto chords = chordsOfBall(filter.radii);
    std::vector<std::int64_t> offsets;
    for (const auto& [half, middles] : chords) {
        for (const Index3& middle : middles) {
            offsets.push_back(offsetOf(middle + reach, keys.size) - half);
        }
    }
    const DeviceBuffer offsetTable = memory.tableOf(offsets);
    const Index3 size{result.size[kZ], result.size[kY], keys.size[kX]};
    DeviceArray found = memory.allocate(input.dtype, size);
    DeviceArray next = memory.allocate(input.dtype, size);
    KernelSpec stage = kernel("ball_stage");
    stage.defines["ROW_RUN"] = "1";  // the file's other kernels need one
    std::int64_t done = 0;
    std::int64_t halfBefore = 0;
    for (const auto& [half, middles] : chords) {
        const std::int64_t taps = done == 0 ? 0 : 2 * (halfBefore - half) + 1;
        const std::int64_t width = roundUp(result.size[kX] + 2 * half, lanes);
        const std::int64_t items =
            divideRoundingUp(width / lanes, kBallBlock * stage.group[kX]) * stage.group[kX];
        const std::int64_t end = done + std::ssize(middles);
        context.kernels().run(
            stage,
            {{size[kZ], size[kY], items}, static_cast<double>(4 * kBallBlock * (taps + end - done + 4))},
            {keys, keys.size, offsetTable, KernelArgument::toInt(done), KernelArgument::toInt(end), found,
             KernelArgument::toInt(taps), next, size, KernelArgument::toInt(width)});
        std::swap(found, next);
        done = end;
        halfBefore = half;
    }
    runOverRows(context, kernel("ball_voxels"), result.size,
                {found, size, result, result.size, output.clipFlag});
    return result;
}

}  // namespace voxkiln
