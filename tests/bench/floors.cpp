#include "tests/bench/floors.h"

#include <benchmark/benchmark.h>

#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/engine/rows.h"

namespace voxkiln::bench {
namespace {

/// Not the driver's own copy, which may run on one core or on a slower copy engine.
void copyByKernel(Context& context, const DeviceArray& from, const DeviceArray& to) {
    const auto source = [] {
        return R"(
KERNEL copy_floor(int4 origin, __global const uint4* restrict from, __global uint4* restrict to, int4 size) {
    if (ITEM_Y < size.y && ITEM_Z < size.z) {
        const long row = row_offset(size, ITEM_Z, ITEM_Y);
        FOR_EACH_X(x, size.x) {
            to[row + x] = from[row + x];
        }
    }
})";
    };
    const Index3 size{from.size[kZ], from.size[kY], from.size[kX] / 4};
    runOverRows(context, {.name = "copy_floor", .generate = source}, size, {from, to, size}, 4);
}

}  // namespace

void registerFloors(Context& context, std::int64_t shrink) {
    const std::int64_t side = roundUp(divideRoundingUp(1024, shrink), 4);
    const Index3 size{divideRoundingUp(128, shrink), side, side};
    const auto add = [&context, size](const char* name, auto move) {
        benchmark::RegisterBenchmark(name, [&context, size, move](benchmark::State& state) {
            const DeviceArray from = context.memory().allocate(DType::Float32, size);
            const DeviceArray to = context.memory().allocate(DType::Float32, size);
            // Memory that was never written may all be one page.
            context.transfers().upload(from, from.box()[kZ], [](const Box3&, std::span<std::byte> voxels) {
                std::ranges::fill(voxels, std::byte{1});
            });
            move(from, to);
            context.finish();
            for ([[maybe_unused]] const auto iteration : state) {
                move(from, to);
                context.finish();
            }
            state.counters["bytes_in"] = static_cast<double>(from.bytes());
        })->Unit(benchmark::kMillisecond);
    };
    add("floor_copy/resident",
        [&context](const DeviceArray& from, const DeviceArray& to) { copyByKernel(context, from, to); });
    // The host leaves the pinned buffers alone, so only the bus counts.
    add("floor_upload/host", [&context](const DeviceArray&, const DeviceArray& to) {
        context.transfers().upload(to, to.box()[kZ], [](const Box3&, std::span<std::byte>) {});
    });
    add("floor_download/host", [&context](const DeviceArray& from, const DeviceArray&) {
        context.transfers().download(from, [](const Box3&, std::span<const std::byte>) {});
    });
}

}  // namespace voxkiln::bench
