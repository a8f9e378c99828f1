#include "core/ops/transform/bin.h"

#include <numeric>

#include "core/base/error.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/ops/declare.h"
#include "core/ops/engine/both_parts.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

/// One work-item adds up a block.
constexpr std::int64_t kLargestBin = 1 << 18;

Index3 binnedSize(const Index3& size, const Index3& block) {
    Index3 binned{};
    for (const Axis axis : kAxes) {
        if (block[axis] < 1 || block[axis] > size[axis]) {
            throw UsageError("a block of " + formatSize(block) + " does not fit into a stack of " +
                             formatSize(size) + "; use a smaller one along " + axisName(axis));
        }
        binned[axis] = size[axis] / block[axis];
    }
    if (product(block) > kLargestBin) {
        throw UsageError("a block may hold " + std::to_string(kLargestBin) + " voxels at most; bin twice");
    }
    return binned;
}

Box3 blocksOf(Box3 box, const Index3& block) {
    for (const Axis axis : kAxes) {
        box[axis] = {box[axis].begin * block[axis], box[axis].end * block[axis]};
    }
    return box;
}

void tryBinning(Context& context, const KernelSpec& kernel);

DeviceArray binReal(Context& context, const Patch& input, const Box3& box, const Index3& block,
                    Binning method, const Output& output) {
    const Box3 read = blocksOf(box, block).relativeTo(input.box);
    if (!input.array.box().contains(read)) {
        throw UsageError("the box " + formatBox(box) + " passes the edge of the result");
    }
    DeviceArray result = context.memory().allocate(output.dtype.value_or(DType::Float32), box.size());
    const auto divisor = static_cast<std::int32_t>(method == Binning::Mean ? product(block) : 1);
    context.kernels().run(
        {"resample/bin.cl",
         "bin_blocks",
         {1, context.prefersVectors() ? 1 : 4, 32},
         {{"IN", dtypeName(input.array.dtype)}, {"OUT", dtypeName(result.dtype)}},
         tryBinning},
        {result.size, 20 + 8 * static_cast<double>(product(block))},
        {input.array, input.array.size, read.begin(), block, divisor, result, result.size, output.clipFlag});
    return result;
}

void tryBinning(Context& context, const KernelSpec& kernel) {
    constexpr Index3 kBlock{1, 2, 3};
    const Specimen in = Specimen::forKernel(context, kernel);
    const Box3 box = Box3::of(binnedSize(in.array.size, kBlock));
    const auto mean = [&](const Index3& at) {
        const std::vector<double> values = in.within(blocksOf(Box3::at(at, {1, 1, 1}), kBlock));
        return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    };
    expectVoxels(context,
                 binReal(context, {in.array, in.array.box()}, box, kBlock, Binning::Mean,
                         {.dtype = kernel.type("OUT")}),
                 mean, in.rounding());
}

DeviceArray binBox(Context& context, const Patch& input, const Box3& box, const Index3& block, Binning method,
                   const Output& output) {
    return onBothParts(context, input, output, [&](const Patch& part, const Output& wanted, bool) {
        return binReal(context, part, box, block, method, wanted);
    });
}

TiledTask middleOfBlocks(const Arguments& arguments, const Index3& block) {
    const Placement matrix =
        Placement::scaling(toVector(block), toVector({block[kZ] / 2, block[kY] / 2, block[kX] / 2}));
    TiledTask task =
        warpTask(arguments, binnedSize(arguments.input().shape.space, block), matrix, kCopyVoxels);
    task.result.recorded = arguments.input().recorded;
    rescaleGrid(task.result, toVector(block));
    return task;
}

Task prepareBin(const Arguments& arguments) {
    const Index3 block = arguments.sizes("size");
    const DType type = arguments.input().dtype;
    const auto method = arguments.choice<Binning>("method");
    // The sum of a mask counts its voxels, which means something.
    if (arguments.content() == Content::Labels ||
        (arguments.content() == Content::Mask && method == Binning::Mean)) {
        if (arguments.isTyped("method")) {
            arguments.tell("masks and labels take the middle voxel of each block, whatever method= says.");
        }
        return middleOfBlocks(arguments, block);
    }
    TiledTask task = taskOnSameGrid(arguments, interpolatedType(type));
    task.computesIntensities();
    task.result.shape.space = binnedSize(task.result.shape.space, block);
    task.result.recorded = task.result.recorded.shrunk(middleOf(block));
    rescaleGrid(task.result, toVector(block));
    task.inputBox = [block](std::size_t, const Box3& box) { return blocksOf(box, block); };
    task.scratch = [block, type](const Box3& box) {
        return withBothParts({}, type, blocksOf(box, block), box);
    };
    task.run = [block, method](Context& context, const Tile& tile) {
        return binBox(context, tile.inputs[0], tile.box, block, method, tile.output());
    };
    return task;
}

}  // namespace

DeviceArray bin(Context& context, const DeviceArray& input, const Index3& block, Binning method,
                const Output& output) {
    const Box3 all = Box3::of(binnedSize(input.size, block));
    return binBox(context, {input, input.box()}, output.region.value_or(all), block, method, output);
}

Operation binOperation() {
    Parameter size = windowSizeParameter(8);
    size.help = "The width of a block. A size in micrometres becomes the nearest number of voxels.";
    size.isCentred = false;
    size.defaultValue = "2";
    return {
        .name = "bin",
        .label = "Bin",
        .family = "Transform",
        .help =
            "Joins blocks of voxels into one, as a camera does. An incomplete block at the end is dropped.",
        .footprint = Footprint::Mapped,
        .parameters = {size,
                       {.name = "method",
                        .label = "Method",
                        .help = "How the voxels of a block are combined.",
                        .kind = ParameterKind::Choice,
                        .defaultValue = "mean",
                        .choices = {"mean", "sum"}}},
        .prepare = prepareBin,
        .knownAnswer = {"size=2,2,4", known::ramp,
                        [](double z, double y, double x) {
                            return known::ramp(2 * z + 0.5, 2 * y + 0.5, 4 * x + 1.5);
                        },
                        0.01},
        .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
