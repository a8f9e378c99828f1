// The host's side of kernels/fourier/vector_fft.cl.

#include <algorithm>
#include <vector>

#include "core/device/cpu_kernels.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/fft/known_spectrum.h"
#include "core/fft/plan.h"
#include "core/fft/roots.h"

namespace voxkiln {
namespace {

/// Eight lines of this length take 256 KiB of a thread's stack.
constexpr std::int64_t kLongestLine = 4096;
/// The cost of a voxel grows with each prime factor, and VkFFT's does not.
constexpr std::int64_t kLargestRadix = 127;
constexpr std::int64_t kLinesPerSet = 8;
constexpr std::int64_t kMostSets = 8;

/// Empty if the kernel cannot take this length.
std::vector<std::int32_t> radicesOf(std::int64_t length) {
    std::vector<std::int32_t> radices;
    for (; length % 4 == 0; length /= 4) {
        radices.push_back(4);
    }
    for (std::int32_t factor = 2; factor <= kLargestRadix; ++factor) {
        for (; length % factor == 0; length /= factor) {
            radices.push_back(factor);
        }
    }
    radices.push_back(1);
    return length == 1 ? radices : std::vector<std::int32_t>{};
}

std::int64_t complexLength(const Transform& transform, Axis axis) {
    return transform.real && axis == kX ? transform.size[kX] / 2 : transform.size[axis];
}

struct LinePass {
    Axis axis;
    std::int32_t length;
    DeviceBuffer radices;
    DeviceBuffer roots;
    DeviceBuffer places;
    DeviceBuffer halfRoots;
    double operations;  ///< for one set of lines
    KernelSpec kernel;
};

void tryLines(Context& context, const Transform& lines);

KernelSpec kernelForLines(const Transform& transform, Axis axis) {
    KernelSpec spec{.file = "fourier/vector_fft.cl",
                    .name = axis == kX ? "transform_rows" : "transform_columns",
                    .defines = {{"LONGEST", std::to_string(kLongestLine)},
                                {"LARGEST_RADIX", std::to_string(kLargestRadix)}},
                    .trial = [lines = fewLinesOf(transform, axis)](
                                 Context& context, const KernelSpec&) { tryLines(context, lines); },
                    .trialCase = describeLines(transform, axis)};
    if (axis == kX) {
        spec.defines["ALONG_X"] = "1";
    }
    return spec;
}

LinePass planLines(MemoryPool& memory, const Transform& transform, Axis axis) {
    const std::int64_t length = complexLength(transform, axis);
    const std::vector<std::int32_t> radices = radicesOf(length);
    std::vector<std::int32_t> places(length + 1, static_cast<std::int32_t>(length));
    for (std::int64_t frequency = 0; frequency < length; ++frequency) {
        std::int64_t place = 0;
        std::int64_t digits = frequency;
        for (const std::int32_t radix : radices) {
            place = place * radix + digits % radix;
            digits /= radix;
        }
        places[frequency] = static_cast<std::int32_t>(place);
    }
    double perValue = 100;
    for (const std::int32_t radix : radices) {
        perValue += 8.0 * radix;
    }
    const bool isHalved = length != transform.size[axis];
    return {axis,
            static_cast<std::int32_t>(length),
            memory.tableOf(radices),
            memory.tableOf(rootsOfUnity(length, length)),
            memory.tableOf(places),
            isHalved ? memory.tableOf(rootsOfUnity(2 * length, length / 2 + 1)) : nullptr,
            perValue * static_cast<double>(length),
            kernelForLines(transform, axis)};
}

class VectorPlan final : public FftPlan {
public:
    VectorPlan(Context& context, const Transform& transform)
        : context_(context), inverse_(transform.inverse) {
        // Real voxels are taken first and made last.
        for (const Axis axis : inverse_ ? kAxes : std::array{kX, kY, kZ}) {
            if (transform.axes[axis]) {
                passes_.push_back(planLines(context.memory(), transform, axis));
            }
        }
    }

    DeviceBuffer enqueue(Context& /*context*/, const DeviceArray& from, const DeviceArray& to) override {
        for (const LinePass& pass : passes_) {
            run(pass, &pass == &passes_.front() ? from : to, to);
        }
        return nullptr;
    }

    bool isAccepted() const {
        return std::ranges::all_of(
            passes_, [&](const LinePass& pass) { return context_.kernels().accepts(pass.kernel); });
    }

private:
    void run(const LinePass& pass, const DeviceArray& from, const DeviceArray& to) {
        const KernelSpec& spec = pass.kernel;
        const float sign = inverse_ ? -1 : 1;
        const float scale =
            (inverse_ ? 1 / static_cast<float>(pass.length) : 1) * (pass.halfRoots ? 0.5F : 1);
        const Index3& size = to.size;
        if (pass.axis == kX) {
            const std::int64_t rows = size[kZ] * size[kY];
            context_.kernels().run(spec, {{1, 1, divideRoundingUp(rows, kLinesPerSet)}, pass.operations},
                                   {from, to, rows, pass.length, pass.radices, pass.roots, pass.places,
                                    pass.halfRoots, scale, sign});
            return;
        }
        const std::int64_t width = pass.axis == kZ ? size[kY] * size[kX] : size[kX];
        const std::int64_t sets = std::min((kLongestLine + 1) / (pass.length + 1), kMostSets);
        context_.kernels().run(
            spec,
            {{pass.axis == kZ ? 1 : size[kZ], 1, divideRoundingUp(width, sets * kLinesPerSet)},
             pass.operations * static_cast<double>(sets)},
            {from, to, KernelArgument::toInt(width), KernelArgument::toInt(sets), pass.length, pass.radices,
             pass.roots, pass.places, scale, sign});
    }

    Context& context_;
    bool inverse_;
    std::vector<LinePass> passes_;
};

void tryLines(Context& context, const Transform& lines) {
    tryTransform(context, lines, [&](const DeviceArray& array) {
        VectorPlan(context, lines).enqueue(context, array, array);
    });
}

}  // namespace

std::unique_ptr<FftPlan> planForCpu(Context& context, const Transform& transform) {
    const bool takesAll = std::ranges::all_of(kAxes, [&](Axis axis) {
        const std::int64_t length = complexLength(transform, axis);
        return !transform.axes[axis] || (length <= kLongestLine && !radicesOf(length).empty());
    });
    auto plan =
        hasLargeStacks(context) && takesAll ? std::make_unique<VectorPlan>(context, transform) : nullptr;
    return plan && plan->isAccepted() ? std::move(plan) : nullptr;
}

}  // namespace voxkiln
