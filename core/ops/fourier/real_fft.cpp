#include "core/ops/fourier/real_fft.h"

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/fft/plans.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/engine/rows.h"
#include "core/ops/fourier/complex_part.h"
#include "core/ops/fourier/spectrum_kernels.h"

namespace voxkiln {
namespace {

Transform realTransformOf(const Index3& size, const FftOptions& options, bool inverse) {
    if (!options.axes[kX]) {
        throw UsageError("a real Fourier transform halves x, so x must be among its axes");
    }
    return {size, options.axes, inverse, true, options.library};
}

/// Other widths go through the complex transform.
bool hasRealPlan(std::int64_t width) {
    return width % 2 == 0 && isSmoothLength(width);
}

}  // namespace

DeviceArray floatsOf(const DeviceArray& complex) {
    return {complex.buffer, DType::Float32, {complex.size[kZ], complex.size[kY], 2 * complex.size[kX]}};
}

DeviceArray realFft(Context& context, const DeviceArray& input, const FftOptions& options) {
    const Transform transform = realTransformOf(input.size, options, false);
    if (input.dtype == DType::Complex64) {
        refuseComplex();
    }
    if (!hasRealPlan(input.size[kX])) {
        return convert(context, fft(context, input, options), {Box3::of(transform.storedSize())});
    }
    DeviceArray spectrum = context.memory().allocate(DType::Complex64, transform.storedSize());
    const DeviceArray voxels =
        input.dtype == DType::Float32 ? input : convert(context, input, {{}, DType::Float32});
    context.kernels().copy(voxels, voxels.box(), floatsOf(spectrum), {});
    context.attachment<FftPlans>().run(transform, spectrum, spectrum);
    return spectrum;
}

DeviceArray inverseRealFft(Context& context, const DeviceArray& spectrum, std::int64_t width,
                           const FftOptions& options) {
    const Index3 size{spectrum.size[kZ], spectrum.size[kY], width};
    const Transform transform = realTransformOf(size, options, true);
    if (width < 1 || spectrum.dtype != DType::Complex64 || spectrum.size != transform.storedSize()) {
        throw UsageError(dtypeName(spectrum.dtype) + " of " + formatSize(spectrum.size) +
                         " is not the half spectrum of rows of " + std::to_string(width) + " voxels");
    }
    if (hasRealPlan(width)) {
        const DeviceArray work = convert(context, spectrum, {});
        context.attachment<FftPlans>().run(transform, work, work);
        return convert(context, floatsOf(work), {Box3::of(size)});
    }
    const DeviceArray whole = context.memory().allocate(DType::Complex64, size);
    runOverRows(context, completeSpectrumKernel(), size,
                {spectrum, whole, size, Index3{options.axes[kZ], options.axes[kY], 1}});
    inverseFftInPlace(context, whole, options);
    return complexPart(context, whole, ComplexPart::Real);
}

}  // namespace voxkiln
