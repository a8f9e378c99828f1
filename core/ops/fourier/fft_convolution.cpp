#include "core/ops/fourier/fft_convolution.h"

#include <cmath>

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/fft/plans.h"
#include "core/ops/engine/direct_convolution.h"
#include "core/ops/engine/rows.h"
#include "core/ops/fourier/real_fft.h"
#include "core/ops/fourier/spectrum_kernels.h"

namespace voxkiln {
namespace {

/// Overlap-save: a block's circular convolution is right wherever the kernel does not reach around its end.
class BlockConvolver {
public:
    BlockConvolver(Context& context, const FftBlocks& blocks)
        : context_(context),
          blocks_(blocks),
          work_(context.memory().allocate(DType::Complex64, blocks.transform(false).storedSize())),
          transfer_(context.memory().allocate(DType::Complex64, work_.size)),
          spoiled_(context.memory().bufferHolding(std::array<std::byte, sizeof(std::int32_t)>{})) {}

    /// False if a weight is not finite.
    bool setKernel(const DeviceArray& kernel) {
        const bool finite = load(kernel, kernel.box(), {}, transfer_);
        context_.attachment<FftPlans>().run(blocks_.transform(false), transfer_, transfer_);
        return finite;
    }

    /// Puts the block at `corner` of `result`, unless it reads a voxel that is not finite.
    bool convolve(const DeviceArray& input, const Box3& block, const Border& border,
                  const DeviceArray& result, const Index3& corner, const DeviceBuffer& clipFlag) {
        const Index3& size = blocks_.kernelSize;
        const Index3 reach{size[kZ] - 1, size[kY] - 1, size[kX] - 1};
        const Box3 positions = windowsOver(block, size, true);
        if (!load(input, positions, border, work_)) {
            return false;
        }
        auto& plans = context_.attachment<FftPlans>();
        plans.run(blocks_.transform(false), work_, work_);
        runOverRows(context_, multiplySpectraKernel(), work_.size, {work_, transfer_, work_.size});
        plans.run(blocks_.transform(true), work_, work_);
        runOverRows(
            context_, storeBlockKernel(result.dtype), block.size(),
            {work_, floatsOf(work_).size, reach, result, result.size, corner, block.size(), clipFlag});
        return true;
    }

private:
    /// Fills `to` with the voxels at `positions`, then zeros. False if one is not finite.
    bool load(const DeviceArray& from, const Box3& positions, const Border& border, const DeviceArray& to) {
        const auto table = [&](Axis axis) {
            return context_.memory().tableOf(indexTable(positions[axis], from.size[axis], border.mode));
        };
        const Index3 size = floatsOf(to).size;
        runOverRows(context_, loadBlockKernel(from.dtype), size,
                    {from, from.size, table(kZ), table(kY), table(kX), positions.size(),
                     static_cast<float>(border.cval), to, size, spoiled_, ++loads_});
        std::int32_t lastSpoiled = 0;
        if (!isInteger(from.dtype)) {
            context_.transfers().read(spoiled_, std::as_writable_bytes(std::span(&lastSpoiled, 1)));
        }
        return lastSpoiled != loads_;
    }

    Context& context_;
    const FftBlocks& blocks_;
    DeviceArray work_;
    DeviceArray transfer_;  ///< the kernel's spectrum
    DeviceBuffer spoiled_;  ///< the number of the last load that met a NaN or an infinity
    std::int32_t loads_ = 0;
};

}  // namespace

Transform FftBlocks::transform(bool inverse) const {
    Transform padded{.inverse = inverse, .real = true, .library = library};
    for (const Axis axis : kAxes) {
        padded.size[axis] =
            quickLength(std::max<std::int64_t>(grid.block[axis] + kernelSize[axis] - 1, axis == kX ? 2 : 1));
    }
    return padded;
}

Scratch FftBlocks::scratch(DType input) const {
    const Transform padded = transform(false);
    Scratch sizes = isInteger(input) ? Scratch{} : directConvolutionScratch(kernelSize, grid.block);
    sizes.insert(sizes.end(), {padded.bytes(), padded.bytes(), padded.scratchBytes(),
                               isInteger(input) ? 0 : product(grid.block) * sizeof(float)});
    return sizes;
}

double FftBlocks::cost() const {
    constexpr double kPerVoxelAndDoubling = 12;
    constexpr double kPerBlock = 3e8;
    // Nothing that is quicker than making two plans is worth making them for.
    constexpr double kPlanning = 2e9;
    const auto voxels = static_cast<double>(product(transform(false).size));
    double count = 1;
    for (const Axis axis : kAxes) {
        count *= static_cast<double>(divideRoundingUp(grid.size[axis], grid.block[axis]));
    }
    return kPlanning + count * (kPerBlock + kPerVoxelAndDoubling * voxels * std::log2(voxels));
}

DeviceArray convolveByFft(Context& context, const DeviceArray& input, const DeviceArray& kernel,
                          const Border& border, const FftBlocks& blocks, const Output& output) {
    if (kernel.size != blocks.kernelSize) {
        throw UsageError("the blocks are laid out for a kernel of " + formatSize(blocks.kernelSize) +
                         ", not " + formatSize(kernel.size));
    }
    const Box3 region = output.region.value_or(input.box());
    DeviceArray result = context.memory().allocate(output.dtype.value_or(DType::Float32), region.size());
    BlockConvolver convolver(context, blocks);
    const bool kernelIsFinite = convolver.setKernel(kernel);
    for (const Box3& block : blocks.grid.blocksOf(region)) {
        const Index3 corner = block.relativeTo(region).begin();
        if (!kernelIsFinite || !convolver.convolve(input, block, border, result, corner, output.clipFlag)) {
            if (product(kernel.size) > kLargestDirectKernel) {
                throw UsageError(
                    "a kernel of " + formatSize(kernel.size) +
                    " cannot be applied where there is a NaN or an infinity; replace those voxels first");
            }
            const DeviceArray direct = convolveDirectly(context, input, kernel, kernel.box(), border,
                                                        {block, result.dtype, output.clipFlag});
            context.kernels().copy(direct, Box3::of(block.size()), result, corner);
        }
    }
    return result;
}

}  // namespace voxkiln
