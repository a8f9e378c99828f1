#include "core/ops/segment/skeleton.h"

#include "core/ops/engine/rows.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/objects/labels.h"
#include "core/ops/segment/known_blocks.h"
#include "core/ops/segment/local_labels.h"

namespace voxkiln {
namespace {

constexpr std::array<Index3, 6> kPeeledSides{
    {{-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}}};
/// The eight parities are taken in raster order, in which that of z changes once, y three times and x seven
/// times. One removal affects another only across such a change, and each looks one voxel further.
constexpr Index3 kPeelingHalo{2, 4, 8};

struct Peeling {
    Index3 side{};
    DeviceBuffer changed;
};

double thinnedBlocks(double z, double y, double x) {
    return known::depthInBlock(z, y, x) == 3 ? known::numberedBlocks(z, y, x) : 0;
}

void tryPeeling(Context& context, const KernelSpec& kernel);

/// In place. The result is right in `piece`, if the patch holds its halo.
void peelSide(Context& context, const Patch& labels, const Box3& piece, const Peeling& peeling) {
    const auto kernel = [](const char* name) {
        return KernelSpec{.file = "segment/skeleton.cl", .name = name, .trial = tryPeeling};
    };
    const Index3& size = labels.array.size;
    const DeviceArray marks = context.memory().allocate(DType::UInt8, size);
    runOverRows(context, kernel("mark_side"), size, {labels.array, size, peeling.side, marks}, 60);
    const Box3 own = piece.relativeTo(labels.box);
    forEachVoxelOf(Box3::of({2, 2, 2}), [&](const Index3& parity) {
        Index3 first{};
        Index3 count{};
        for (const Axis axis : kAxes) {
            first[axis] = (labels.box[axis].begin + parity[axis]) % 2;
            count[axis] = (size[axis] - first[axis] + 1) / 2;
        }
        if (product(count) > 0) {
            runOverRows(
                context, kernel("remove_marked"), count,
                {labels.array, size, marks, first, own.begin(), own.begin() + own.size(), peeling.changed},
                60);
        }
    });
}

void tryPeeling(Context& context, const KernelSpec& /*kernel*/) {
    const Specimen in(context, DType::UInt32, {8, 11, 70}, known::byIndex(known::numberedBlocks));
    for (const int hasWork : {1, 1, 0}) {
        const DeviceBuffer changed = zeroInt(context);
        for (const Index3& side : kPeeledSides) {
            peelSide(context, {in.array, in.array.box()}, in.array.box(), {side, changed});
        }
        expectNumber(readInt(context, changed), hasWork);
    }
    expectVoxels(context, in.array, known::byIndex(thinnedBlocks));
}

DeviceArray copyToPeel(Context& context, const DeviceArray& labels) {
    DeviceArray copy = context.memory().allocate(labels.dtype, labels.size);
    context.kernels().copy(labels, labels.box(), copy, {});
    return copy;
}

/// Calls `peel` for side after side, until nothing more can go.
void peelUntilThin(const Sweep& sweep, const std::function<void(const Peeling&)>& peel) {
    // The number of rounds is not known, so each takes a part of what is left of the progress bar.
    double left = 0.8;
    for (bool hasChanged = true; hasChanged;) {
        const DeviceBuffer changed = zeroInt(sweep.context);
        for (const Index3& side : kPeeledSides) {
            // A single plane is peeled from its rim alone.
            if (sweep.box.size()[side[kZ] != 0 ? kZ : side[kY] != 0 ? kY : kX] > 1) {
                peel({side, changed});
            }
        }
        hasChanged = readInt(sweep.context, changed) != 0;
        sweep.advance(left / 8);
        left -= left / 8;
    }
}

Store thinnedToCurves(Sweep& sweep) {
    sweep.passes = 5;
    Context& context = sweep.context;
    const auto withHalo = [&](const Box3& piece) {
        return intersection(piece.grown(kPeelingHalo, kPeelingHalo), sweep.box);
    };
    const std::vector<Box3> pieces = sweep.pieces(sweep.box, [&](const Box3& piece) {
        const auto voxels = static_cast<std::uint64_t>(withHalo(piece).voxels());
        return Scratch{4 * voxels,
                       std::max<std::uint64_t>(4, byteSize(sweep.inputs.front().dtype())) * voxels, voxels};
    });
    const Field objects = labelsOf(sweep, sweep.inputs.front());
    Store next = sweep.makeStore(DType::UInt32, sweep.box);
    if (pieces.size() == 1) {
        const Patch labels{copyToPeel(context, objects.load(sweep.box)), sweep.box};
        peelUntilThin(sweep, [&](const Peeling& peeling) { peelSide(context, labels, sweep.box, peeling); });
        next.save(context, labels.array, sweep.box);
        return next;
    }
    // Each piece must see its neighbours as they were, so the stores take turns.
    Store current = stored(sweep, objects);
    peelUntilThin(sweep, [&](const Peeling& peeling) {
        for (const Box3& piece : pieces) {
            Patch labels{current.load(context, withHalo(piece)), withHalo(piece)};
            if (labels.box == sweep.box) {
                labels.array = copyToPeel(context, labels.array);
            }
            peelSide(context, labels, piece, peeling);
            next.save(context, partOf(context, labels, piece), piece);
            sweep.advance(0);
        }
        std::swap(current, next);
    });
    return current;
}

Task prepareSkeleton(const Arguments& arguments) {
    return wholeStackTask(
        arguments, {Content::Mask, arguments.input().dtype, maskOrLabels(arguments), 3, thinnedToCurves});
}

}  // namespace

Operation skeletonOperation() {
    return {
        .name = "skeleton",
        .label = "Skeleton",
        .family = "Segment",
        .help = "Thins each object of a mask or of labels to its centre lines, and keeps branches and loops.",
        .footprint = Footprint::Whole,
        .prepare = prepareSkeleton,
        .knownAnswer = {"", known::numberedBlocks, thinnedBlocks}};
}

}  // namespace voxkiln
