#include "core/ops/engine/direct_convolution.h"

#include <numeric>

#include "core/base/error.h"
#include "core/device/images.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/padded_floats.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

constexpr Index3 kDirectBlock{1, 4, 1};

void tryConvolving(Context& context, const KernelSpec& kernel);

void convolvePadded(Context& context, const DeviceArray& padded, const DeviceArray& weights,
                    const DeviceArray& result, const DeviceBuffer& clipFlag) {
    const Index3& window = weights.size;
    const Index3& size = result.size;
    KernelSpec spec{
        "convolve/direct.cl",
        "convolve_directly",
        rowGroup(context),
        {{"IN", "float32"}, {"OUT", dtypeName(result.dtype)}, {"ROWS", std::to_string(kDirectBlock[kY])}},
        tryConvolving};
    const DeviceBuffer stored = context.images().storedFor(spec, padded);
    context.kernels().run(spec,
                          {{size[kZ], divideRoundingUp(size[kY], kDirectBlock[kY]),
                            divideRoundingUp(size[kX], floatLanes(context))},
                           static_cast<double>(product(window) + 10) * (context.prefersVectors() ? 48 : 16)},
                          {stored, padded.size, weights, window, result, size, clipFlag});
}

void tryConvolving(Context& context, const KernelSpec& kernel) {
    constexpr Index3 kWindow{2, 5, 3};
    const DeviceArray result = context.memory().allocate(kernel.type("OUT"), {2, 7, 37});
    const Specimen padded(context, DType::Float32, paddedSize(result.size, kWindow, kDirectBlock), 3);
    const Specimen weights(context, DType::Float32, kWindow, 3, 1);
    convolvePadded(context, padded.array, weights.array, result, {});
    const std::vector<double> factors = weights.within(weights.array.box());
    expectVoxels(context, result, [&](const Index3& at) {
        return std::inner_product(factors.rbegin(), factors.rend(),
                                  padded.within(Box3::at(at, kWindow)).begin(), 0.0);
    });
}

}  // namespace

void checkDirectKernel(const Index3& kernelSize) {
    if (product(kernelSize) > kLargestDirectKernel) {
        throw UsageError("a kernel of " + formatSize(kernelSize) +
                         " is too large to apply directly; the most is " +
                         std::to_string(kLargestDirectKernel) + " voxels");
    }
}

Scratch directConvolutionScratch(const Index3& kernelSize, const Index3& resultSize) {
    return {product(paddedSize(resultSize, kernelSize, kDirectBlock)) * sizeof(float),
            product(kernelSize) * sizeof(float)};
}

DeviceArray convolveDirectly(Context& context, const DeviceArray& input, const DeviceArray& kernel,
                             const Box3& kernelBox, const Border& border, const Output& output) {
    const Index3 window = kernelBox.size();
    checkDirectKernel(window);
    const Box3 region = output.region.value_or(input.box());
    DeviceArray result = context.memory().allocate(output.dtype.value_or(DType::Float32), region.size());
    const Index3 size = result.size;
    const DeviceArray weights = paddedFloats(context, kernel, kernelBox, {BorderMode::Constant});
    const DeviceArray padded = paddedFloats(
        context, input,
        Box3::at(windowsOver(region, window, true).begin(), paddedSize(size, window, kDirectBlock)), border);
    convolvePadded(context, padded, weights, result, output.clipFlag);
    return result;
}

}  // namespace voxkiln
