#include "core/ops/segment/label.h"

#include <limits>
#include <numeric>

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/segment/bit_mask.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/host_labels.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kScanChunk = 32;
constexpr std::int64_t kMostLabels = std::numeric_limits<std::uint32_t>::max();
/// Kernels count runs in an int, and round their number up to whole groups.
constexpr std::int64_t kMostRuns = (std::int64_t{1} << 31) - 1024;
constexpr std::uint64_t kLabelBytes = sizeof(std::uint32_t);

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
    expectVoxels(context, labelObjects(context, blocks.array, 3), known::byIndex(known::numberedBlocks));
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

struct Labelled {
    DeviceArray labels;
    std::int64_t count = 0;
};

Labelled labelFrom(Context& context, const DeviceArray& mask, int connectivity, std::int64_t firstLabel) {
    neighbourOffsets(connectivity);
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

/// Which labels of different pieces belong to one object. The lowest stands for them all.
class LabelSets {
public:
    std::int64_t nextLabel() const { return std::ssize(parents_); }

    void add(std::int64_t count, const std::string& stepName) {
        const std::int64_t first = nextLabel();
        if (first + count - 1 > kMostLabels) {
            throw UsageError(stepName +
                             " found more objects than 32 bits can number; smooth the stack first");
        }
        parents_.resize(first + count);
        std::iota(parents_.begin() + first, parents_.end(), static_cast<std::uint32_t>(first));
    }

    void unite(std::uint32_t a, std::uint32_t b) {
        a = rootOf(a);
        b = rootOf(b);
        parents_[std::max(a, b)] = std::min(a, b);
    }

    /// The final number of each label.
    std::vector<std::uint32_t> numbers() && {
        std::uint32_t count = 0;
        for (std::size_t label = 1; label < parents_.size(); ++label) {
            parents_[label] = parents_[label] == label ? ++count : parents_[parents_[label]];
        }
        return std::move(parents_);
    }

private:
    std::uint32_t rootOf(std::uint32_t label) {
        while (parents_[label] != label) {
            label = parents_[label] = parents_[parents_[label]];
        }
        return label;
    }

    std::vector<std::uint32_t> parents_{0};
};

/// Joins the first layer of `piece` along `axis` to the layer before it.
void joinAcross(const Store& labels, const Box3& whole, Box3 piece, Axis axis, int connectivity,
                LabelSets& sets) {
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
    const int connectivity = connectivityOf(arguments);
    TiledTask task = wholeStackTask(
        arguments, DType::UInt32, Content::Labels,
        [connectivity](Context& context, const std::vector<DeviceArray>& inputs) {
            return labelObjects(context, inputs.front(), connectivity);
        },
        labelScratch);
    return sweptUnlessItFits(task, [connectivity](Sweep& sweep) { labelInPieces(sweep, connectivity); });
}

}  // namespace

// Pieces come in raster order, so an object's lowest label is that of its first voxel.
void labelInPieces(Sweep& sweep, int connectivity) {
    const Store& mask = sweep.inputs.front();
    const Store& result = sweep.result;
    const std::vector<Box3> pieces = sweep.pieces(sweep.box, [&](const Box3& piece) {
        Scratch arrays = labelScratch(piece.size());
        arrays.push_back(piece.voxels() * kLabelBytes);
        arrays.push_back(piece.voxels() * std::max(byteSize(mask.dtype()), result.dtype() == DType::UInt32
                                                                               ? 0
                                                                               : byteSize(result.dtype())));
        return arrays;
    });
    const Store labels = result.dtype() == DType::UInt32 ? result : sweep.makeStore(DType::UInt32, sweep.box);
    LabelSets sets;
    for (const Box3& piece : pieces) {
        const Labelled found =
            labelFrom(sweep.context, mask.load(sweep.context, piece), connectivity, sets.nextLabel());
        sets.add(found.count, sweep.stepName);
        labels.save(sweep.context, found.labels, piece);
        for (const Axis axis : kAxes) {
            if (found.count > 0 && piece[axis].begin > sweep.box[axis].begin) {
                joinAcross(labels, sweep.box, piece, axis, connectivity, sets);
            }
        }
        sweep.advanceBy(piece, 2);
    }
    const std::vector<std::uint32_t> numbers = std::move(sets).numbers();
    for (const Box3& piece : pieces) {
        Volume part = labels.read(piece);
        renumber(part.voxels<std::uint32_t>(), [&](std::uint32_t label) { return numbers[label]; });
        saveResult(sweep, part, piece);
        sweep.advanceBy(piece, 2);
    }
}

DeviceArray labelObjects(Context& context, const DeviceArray& mask, int connectivity, const Output& output) {
    return shapedAs(context, labelFrom(context, mask, connectivity, 1).labels, output);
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
