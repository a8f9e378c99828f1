#include "core/ops/objects/plateaus.h"

#include "core/ops/engine/grids.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/objects/exchange.h"

namespace voxkiln {
namespace {

void tryPlateaus(Context& context, const KernelSpec& kernel);

DeviceArray markEntries(Context& context, const Patch& levels, const Box3& piece, const DeviceArray& heights,
                        const DeviceArray& ids, int connectivity) {
    DeviceArray depths = context.memory().allocate(DType::UInt32, piece.size());
    runOverRows(context, {.file = "label/plateaus.cl", .name = "mark_entries", .trial = tryPlateaus},
                piece.size(),
                {levels.array, levels.array.size, piece.relativeTo(levels.box).begin(), piece.size(),
                 connectivity, heights, ids, depths},
                200);
    return depths;
}

/// Until nothing changes. Returns whether anything has.
bool spreadDepths(Context& context, const DeviceArray& levels, const DeviceArray& depths) {
    const Index3& size = depths.size;
    const Index3 strides = stridesOf(size);
    for (bool hasChanged = false;; hasChanged = true) {
        const DeviceBuffer changed = zeroInt(context);
        for (const Axis axis : kAxes) {
            const Axis inner = axis == kX ? kY : kX;
            const Axis outer = axis == kZ ? kY : kZ;
            const Index3 lines{1, size[outer], size[inner]};
            context.kernels().run({.file = "label/plateaus.cl",
                                   .name = "spread_depths",
                                   .group = {1, 1, 64},
                                   .trial = tryPlateaus},
                                  {lines, 30 * static_cast<double>(size[axis])},
                                  {levels, lines, strides[inner], strides[outer], strides[axis],
                                   KernelArgument::toInt(size[axis]), depths, changed});
        }
        if (readInt(context, changed) == 0) {
            return hasChanged;
        }
    }
}

void tryPlateaus(Context& context, const KernelSpec& /*kernel*/) {
    const Index3 seed{1, 2, 200};
    const Specimen flat(context, DType::Float32, kSpecimenSize,
                        [](const Index3& at) { return at[kX] == 0 ? 6 : 5; });
    const Specimen ids(context, DType::UInt32, kSpecimenSize,
                       [&](const Index3& at) { return at == seed || at[kX] == 0 ? 2 : 1; });
    const DeviceArray depths =
        markEntries(context, {flat.array, flat.array.box()}, flat.array.box(), flat.array, ids.array, 1);
    spreadDepths(context, flat.array, depths);
    expectVoxels(context, depths, [&](const Index3& at) {
        const std::int64_t toSeed =
            std::abs(at[kZ] - seed[kZ]) + std::abs(at[kY] - seed[kY]) + std::abs(at[kX] - seed[kX]);
        return static_cast<double>(std::clamp<std::int64_t>(at[kX] - 1, 0, toSeed));
    });
}

}  // namespace

Store plateauDepths(const Sweep& sweep, const Field& levels, const Field& heights, const Field& ids,
                    int connectivity) {
    Context& context = sweep.context;
    const auto entries = [&](const Box3& piece) {
        const Box3 around = sweep.withHalo(piece);
        return markEntries(context, {levels.load(around), around}, piece, heights.load(piece),
                           ids.load(piece), connectivity);
    };
    Store depths = stored(sweep, {DType::UInt32, entries, levels.arrays + heights.arrays + ids.arrays + 1});
    const std::vector<Box3> pieces = sweep.pieces(levels.arrays + 2);
    settle(pieces, [&](std::size_t index) {
        const Box3 around = sweep.withHalo(pieces[index]);
        const Patch patch{depths.load(context, around), around};
        const bool hasChanged = spreadDepths(context, levels.load(around), patch.array);
        if (hasChanged) {
            depths.save(context, partOf(context, patch, pieces[index]), pieces[index]);
        }
        sweep.advance(0);
        return hasChanged;
    });
    return depths;
}

}  // namespace voxkiln
