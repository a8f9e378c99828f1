#include "core/ops/engine/direct_convolution.h"

#include "core/base/error.h"
#include "core/device/images.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/padded_floats.h"
#include "core/ops/engine/rows.h"

namespace voxkiln {
namespace {

constexpr Index3 kDirectBlock{1, 4, 1};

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
    KernelSpec spec{
        "convolve/direct.cl",
        "convolve_directly",
        rowGroup(context),
        {{"IN", "float32"}, {"OUT", dtypeName(result.dtype)}, {"ROWS", std::to_string(kDirectBlock[kY])}}};
    const DeviceBuffer stored = context.images().storedFor(spec, padded);
    context.kernels().run(spec,
                          {{size[kZ], divideRoundingUp(size[kY], kDirectBlock[kY]),
                            divideRoundingUp(size[kX], floatLanes(context))},
                           static_cast<double>(product(window) + 10) * (context.prefersVectors() ? 48 : 16)},
                          {stored, padded.size, weights, window, result, size, output.clipFlag});
    return result;
}

}  // namespace voxkiln
