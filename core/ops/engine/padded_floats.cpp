#include "core/ops/engine/padded_floats.h"

#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

void tryPadding(Context& context, const KernelSpec& kernel) {
    const Specimen in = Specimen::forKernel(context, kernel);
    const Border border{BorderMode::Constant, 3};
    expectVoxels(context, paddedFloats(context, in.array, in.array.box().grown({1, 1, 1}, {1, 1, 1}), border),
                 [&](const Index3& at) {
                     return in.at(at + Index3{-1, -1, -1}, border);
                 });
}

}  // namespace

Index3 paddedSize(const Index3& resultSize, const Index3& window, Index3 block) {
    block[kX] = kMostFloatLanes;
    Index3 size{};
    for (const Axis axis : kAxes) {
        size[axis] = roundUp(resultSize[axis], block[axis]) + window[axis] - 1;
    }
    return size;
}

DeviceArray paddedFloats(Context& context, const DeviceArray& input, const Box3& positions,
                         const Border& border) {
    MemoryPool& memory = context.memory();
    DeviceArray padded = memory.allocate(DType::Float32, positions.size());
    const auto tables = indexTables(positions, input.size, border.mode);
    runOverRows(context,
                {.file = "elementwise/pad_floats.cl",
                 .name = "pad_floats",
                 .defines = {{"IN", dtypeName(input.dtype)}},
                 .trial = tryPadding},
                padded.size,
                {input, input.size, padded, padded.size, memory.tableOf(tables[kZ]),
                 memory.tableOf(tables[kY]), memory.tableOf(tables[kX]), static_cast<float>(border.cval)});
    return padded;
}

}  // namespace voxkiln
