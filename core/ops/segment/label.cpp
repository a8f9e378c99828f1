#include "core/ops/segment/label.h"

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/objects/disjoint_sets.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/objects/labels.h"
#include "core/ops/segment/bit_mask.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kScanChunk = 32;

/// Kernels count runs in an int, and round their number up to whole groups.
constexpr std::int64_t kMostRuns = (std::int64_t{1} << 31) - 1024;
constexpr std::uint64_t kLabelBytes = sizeof(std::uint32_t);

struct Labelled {
    DeviceArray labels;
    std::int64_t count = 0;
};

Labelled labelFrom(Context& context, const DeviceArray& mask, int connectivity, std::int64_t firstLabel);
void tryLabelling(Context& context, DType mask);

/// The trial takes a mask of the job's own type, so that it compiles nothing else.
KernelSpec runsKernel(const std::string& name, DType mask) {
    const auto trial = [mask](Context& context, const KernelSpec&) { tryLabelling(context, mask); };
    return {.file = "label/runs.cl", .name = name, .trial = trial};
}

/// Replaces each value by the sum of those before it, and returns the sum of all.
std::int32_t sumBefore(Context& context, const DeviceBuffer& values, std::int32_t count, DType mask) {
    const auto chunks = static_cast<std::int32_t>(divideRoundingUp(count, kScanChunk));
    const auto scan = [&](const DeviceBuffer& starts, const DeviceBuffer& sums) {
        runOverItems(context, runsKernel("scan_chunks", mask), chunks, 10.0 * kScanChunk,
                     {values, count, starts, sums});
    };
    const DeviceBuffer sums = context.memory().allocateBytes(chunks * kLabelBytes);
    if (chunks == 1) {
        scan(context.memory().tableOf(std::array<std::uint32_t, 1>{}), sums);
        return readInt(context, sums);
    }
    scan(nullptr, sums);
    const std::int32_t total = sumBefore(context, sums, chunks, mask);
    scan(sums, nullptr);
    return total;
}

/// Each kernel takes its indices from those before it, so those are checked first: wrong ones could make it
/// crash or never end.
void tryLabelling(Context& context, DType mask) {
    constexpr std::int32_t kCount = 300;
    constexpr Index3 kSize{1, 1, kCount};
    const auto place = [](const Index3& at) { return static_cast<double>(at[kX]); };
    const auto run = [&](const char* name, std::initializer_list<KernelArgument> arguments) {
        runOverItems(context, runsKernel(name, mask), kCount, 100, arguments);
    };
    const Specimen numbers(context, DType::UInt32, kSize, [](const Index3&) { return 2; });
    expectNumber(sumBefore(context, numbers.array.buffer, kCount, mask), 2 * kCount);
    expectVoxels(context, numbers.array, [&](const Index3& at) { return 2 * place(at); });
    run("mark_runs", {DeviceBuffer{}, kCount, numbers.array});
    expectVoxels(context, numbers.array, place);
    const Specimen chains(context, DType::UInt32, kSize,
                          [&](const Index3& at) { return place(at) - (at[kX] % 9 == 0 ? 0 : 1); });
    const DeviceBuffer unfinished = zeroInt(context);
    run("climb", {chains.array, kCount, numbers.array, unfinished});
    expectVoxels(context, numbers.array, [&](const Index3& at) { return 9 * std::floor(place(at) / 9); });
    expectNumber(readInt(context, unfinished), 0);
    const Specimen blocks(context, mask, known::kBlocksSize, known::byIndex(known::blocks));
    expectVoxels(context, labelFrom(context, blocks.array, 3, 1).labels,
                 known::byIndex(known::numberedBlocks));
}

std::int64_t mostRunsIn(const Index3& size) {
    return size[kZ] * size[kY] * divideRoundingUp(size[kX], 2);
}

Scratch labelScratch(const Index3& size) {
    const std::uint64_t words = product(wordsOf(size)) * kLabelBytes;
    // No device has room for this, so an array that the kernels cannot count goes in pieces.
    const std::uint64_t runs = mostRunsIn(size) > kMostRuns ? kMostVoxels : mostRunsIn(size) * kLabelBytes;
    return {words, words, runs, runs, runs / (kScanChunk - 1) + 8 * kLabelBytes};
}

Labelled labelFrom(Context& context, const DeviceArray& mask, int connectivity, std::int64_t firstLabel) {
    if (mostRunsIn(mask.size) > kMostRuns) {
        throw OutOfMemory("an array of " + formatSize(mask.size) +
                          " voxels is too large to label in one piece");
    }
    const Index3 words = wordsOf(mask.size);
    const DeviceBuffer firstRuns = context.memory().allocateBytes(product(words) * kLabelBytes);
    const DeviceBuffer bits = packBits(context, mask, firstRuns);
    const std::int32_t runs =
        sumBefore(context, firstRuns, KernelArgument::toInt(product(words)), mask.dtype);
    Labelled result{context.memory().allocate(DType::UInt32, mask.size)};
    DeviceBuffer roots;
    DeviceBuffer numbers;
    if (runs > 0) {
        roots = context.memory().allocateBytes(runs * kLabelBytes);
        numbers = context.memory().allocateBytes(runs * kLabelBytes);
        runOverItems(context, runsKernel("mark_runs", mask.dtype), runs, 10, {DeviceBuffer{}, runs, roots});
        runOverItems(context, runsKernel("join_runs", mask.dtype), product(words), 2000,
                     {bits, firstRuns, words, connectivity, roots});
        DeviceBuffer unfinished;
        do {
            unfinished = zeroInt(context);
            runOverItems(context, runsKernel("climb", mask.dtype), runs, 100,
                         {roots, runs, numbers, unfinished});
            std::swap(roots, numbers);
        } while (readInt(context, unfinished) != 0);
        runOverItems(context, runsKernel("mark_runs", mask.dtype), runs, 10, {roots, runs, numbers});
        result.count = sumBefore(context, numbers, runs, mask.dtype);
    }
    runOverRows(context, runsKernel("write_labels", mask.dtype), mask.size,
                {bits, firstRuns, roots, numbers, firstLabel, result.labels, mask.size});
    return result;
}

/// Joins the first layer of `piece` along `axis` to the layer before it.
void joinAcross(const Store& labels, const Box3& whole, Box3 piece, Axis axis, int connectivity,
                DisjointSets& sets) {
    piece[axis].end = piece[axis].begin + 1;
    const Index3 reach{0, axis < kY ? 1 : 0, axis < kX ? 1 : 0};
    Box3 earlier = intersection(piece.grown(reach, reach), whole);
    earlier[axis] = {piece[axis].begin - 1, piece[axis].begin};
    const Volume ownLayer = labels.read(piece);
    const Volume earlierLayer = labels.read(earlier);
    const std::span own = ownLayer.voxels<std::uint32_t>();
    const std::span other = earlierLayer.voxels<std::uint32_t>();
    for (const Index3& offset : neighbourOffsets(connectivity)) {
        const Box3 reached = earlier.relativeTo(Box3::at(offset, {}));
        const Box3 touching = intersection(piece, reached);
        for (std::int64_t y = 0; y < touching[kY].size() && !touching.empty(); ++y) {
            const auto rowIn = [&](const Box3& layer) {
                return offsetOf(touching.relativeTo(layer).begin(), layer.size()) + y * layer[kX].size();
            };
            const std::int64_t a = rowIn(piece);
            const std::int64_t b = rowIn(reached);
            for (std::int64_t x = 0; x < touching[kX].size(); ++x) {
                const bool isNew = x == 0 || own[a + x - 1] == 0 || other[b + x - 1] == 0;
                if (own[a + x] != 0 && other[b + x] != 0 && isNew) {
                    sets.unite(own[a + x], other[b + x]);
                }
            }
        }
    }
}

Task prepareLabel(const Arguments& arguments) {
    const auto sweep = [connectivity = connectivityOf(arguments)](Sweep& over) {
        over.passes = 2;
        return labelled(over, Field::of(over, over.inputs.front()), connectivity);
    };
    return wholeStackTask(arguments, {.takes = Content::Mask, .arrays = 2, .sweep = sweep});
}

}  // namespace

// Pieces come in raster order, so an object's lowest label is that of its first voxel.
Store labelled(const Sweep& sweep, const Field& mask, int connectivity) {
    const std::vector<Box3> pieces = sweep.pieces(sweep.box, [&](const Box3& piece) {
        Scratch arrays = labelScratch(piece.size());
        arrays.insert(arrays.end(), mask.arrays + 1, piece.voxels() * kLabelBytes);
        return arrays;
    });
    Store labels = sweep.makeStore(DType::UInt32, sweep.box);
    DisjointSets sets(1);
    for (const Box3& piece : pieces) {
        const Labelled found =
            labelFrom(sweep.context, mask.load(piece), connectivity, static_cast<std::int64_t>(sets.size()));
        labels.save(sweep.context, found.labels, piece);
        sweep.advanceBy(piece);
        if (pieces.size() == 1) {
            return labels;
        }
        sets.add(found.count);
        for (const Axis axis : kAxes) {
            if (found.count > 0 && piece[axis].begin > sweep.box[axis].begin) {
                joinAcross(labels, sweep.box, piece, axis, connectivity, sets);
            }
        }
    }
    const std::vector<std::uint32_t> numbers = std::move(sets).numbers();
    saveField(sweep, numbered(sweep, Field::of(sweep, labels), numbers), labels);
    return labels;
}

Operation labelOperation() {
    return {.name = "label",
            .label = "Label objects",
            .family = "Segment",
            .help = "Gives each connected object of a mask its own number, from 1. The background stays 0.",
            .footprint = Footprint::Whole,
            .parameters = {connectivityParameter("1")},
            .prepare = prepareLabel,
            .knownAnswer = {"", known::blocks, known::numberedBlocks}};
}

}  // namespace voxkiln
