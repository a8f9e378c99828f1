#include "core/ops/restore/deconvolution_kernels.h"

#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

constexpr auto kFieldWidth = static_cast<std::int32_t>(kSpecimenSize[kX]);

Specimen trialField(Context& context, std::uint32_t seed, DType dtype = DType::Float32) {
    return {context, dtype, kSpecimenSize, 10, seed};
}

void tryLoadingField(Context& context, const KernelSpec& kernel) {
    const Specimen in = Specimen::forKernel(context, kernel);
    const Box3 positions = Box3::at({-1, -1, -1}, kSpecimenSize);
    const auto tables = indexTables(positions, kSpecimenSize, BorderMode::Constant);
    MemoryPool& memory = context.memory();
    const DeviceArray field = memory.allocate(DType::Float32, kSpecimenSize);
    runOverRows(context, kernel, kSpecimenSize,
                {in.array, kSpecimenSize, memory.tableOf(tables[kZ]), memory.tableOf(tables[kY]),
                 memory.tableOf(tables[kX]), -3.0F, 20.0F, 1.0F, field, kSpecimenSize});
    expectVoxels(context, field, [&](const Index3& at) {
        return std::ranges::min(at) == 0 ? -3 : std::max(in(at + positions.begin()) - 20, 1.0);
    });
}

void trySumming(Context& context, const KernelSpec& kernel) {
    constexpr std::int32_t kReducers = 37;
    const Specimen a = trialField(context, 0);
    const Specimen b = trialField(context, 1);
    const Specimen observed(context, DType::Float32, kSpecimenSize,
                            [&](const Index3& at) { return a(at) < 0 ? std::nan("") : a(at); });
    const DeviceArray parts = context.memory().allocate(DType::Complex64, {1, 1, kReducers});
    for (const bool ofProducts : {false, true}) {
        context.kernels().run(kernel, {parts.size, 4000},
                              {observed.array, ofProducts ? a.array : DeviceArray{}, b.array,
                               product(kSpecimenSize), kReducers, parts});
        std::complex<double> rest;
        for (const std::complex<double>& part : voxelsOf(context, parts)) {
            rest += part;
        }
        forEachVoxelOf(a.array.box(), [&](const Index3& at) {
            rest -= a(at) < 0    ? 0
                    : ofProducts ? std::complex(a(at), b(at)) * b(at)
                                 : std::complex(a(at), 1.0);
        });
        expectNumber(std::abs(rest), 0);
    }
}

void tryBlurring(Context& context, const KernelSpec& kernel) {
    const Specimen spectrum = trialField(context, 0, DType::Complex64);
    const Specimen transfer = trialField(context, 1, DType::Complex64);
    runOverRows(context, kernel, kSpecimenSize, {spectrum.array, transfer.array, -1.0F, kSpecimenSize});
    expectVoxels(context, spectrum.array, [&](const Index3& at) {
        return spectrum.complexAt(at) * std::conj(transfer.complexAt(at));
    });
}

void tryUnblurring(Context& context, const KernelSpec& kernel) {
    const Specimen transfer = trialField(context, 1, DType::Complex64);
    const DeviceBuffer terms = context.memory().tableOf(std::vector(kFieldWidth, 0.5F));
    for (const std::int32_t isButterworth : {0, 1}) {
        const Specimen spectrum = trialField(context, 0, DType::Complex64);
        runOverRows(context, kernel, kSpecimenSize,
                    {spectrum.array, transfer.array, terms, terms, terms, 2.0F, 3.0F, 2.25F, 0.0F,
                     isButterworth, kSpecimenSize});
        const auto unblurred = [&](const Index3& at) {
            const double power = std::norm(transfer.complexAt(at));
            const double gain =
                isButterworth != 0 ? 3 / std::sqrt(1 + std::pow(1.5, 8)) / (power + 2) : 1 / (power + 4.5);
            return spectrum.complexAt(at) * std::conj(transfer.complexAt(at)) * gain;
        };
        expectVoxels(context, spectrum.array, unblurred, spectrum.rounding());
    }
}

void tryComparing(Context& context, const KernelSpec& kernel) {
    const Specimen work = trialField(context, 0);
    const Specimen observed = trialField(context, 1);
    runOverRows(context, kernel, kSpecimenSize,
                {work.array, observed.array, 0.0F, 0.5F, 1.0F, kSpecimenSize, kFieldWidth});
    expectVoxels(
        context, work.array,
        [&](const Index3& at) { return observed(at) / std::max(work(at) + 0.5, 1.0) - 1; }, work.rounding());
}

void tryCorrecting(Context& context, const KernelSpec& kernel) {
    const Specimen twos(context, DType::Float32, kSpecimenSize, [](const Index3&) { return 2; });
    for (const bool withAll : {false, true}) {
        const Specimen work = trialField(context, 0);
        const Specimen estimate = trialField(context, 1);
        const DeviceArray divisors = withAll ? twos.array : DeviceArray{};
        const DeviceArray change = withAll ? trialField(context, 2).array : DeviceArray{};
        runOverRows(context, kernel, kSpecimenSize,
                    {work.array, estimate.array, divisors, divisors, change, 0.0F, 1.0F, 0.0F, 0.5F, 1.0F,
                     kSpecimenSize, kFieldWidth});
        const auto after = [&](const Index3& at) {
            const double divisor = withAll ? 2 : 1;
            return estimate(at) * std::max(1 + work(at) / divisor, 0.5) / divisor;
        };
        expectVoxels(context, work.array, after, work.rounding());
        expectVoxels(context, estimate.array, after, work.rounding());
        if (withAll) {
            expectVoxels(
                context, change, [&](const Index3& at) { return after(at) - estimate(at); }, work.rounding());
        }
    }
}

void tryExtrapolating(Context& context, const KernelSpec& kernel) {
    const Specimen estimate = trialField(context, 0);
    const Specimen earlier = trialField(context, 1);
    const DeviceArray work = context.memory().allocate(DType::Float32, kSpecimenSize);
    runOverRows(context, kernel, kSpecimenSize,
                {work, estimate.array, earlier.array, 0.5F, kSpecimenSize, kFieldWidth});
    for (const DeviceArray& ahead : {work, estimate.array}) {
        expectVoxels(context, ahead,
                     [&](const Index3& at) { return std::max(1.5 * estimate(at) - 0.5 * earlier(at), 0.0); });
    }
    expectVoxels(context, earlier.array, [&](const Index3& at) { return estimate(at); });
}

void tryDivisors(Context& context, const KernelSpec& kernel) {
    const Specimen estimate = trialField(context, 0);
    const DeviceArray divisors = context.memory().allocate(DType::Float32, kSpecimenSize);
    runOverRows(context, kernel, kSpecimenSize,
                {estimate.array, divisors, 0.25F, 1.0F, 1.0F, 1.0F, 1.0F, 1, kSpecimenSize, kFieldWidth});
    const auto moved = [](Index3 at, Axis axis, std::int64_t by) {
        at[axis] += by;
        return at;
    };
    const auto direction = [&](const Index3& at, Axis along) {
        const auto slope = [&](Axis axis) {
            return estimate.at(moved(at, axis, 1), {BorderMode::Wrap}) - estimate.at(at, {BorderMode::Wrap});
        };
        return slope(along) / std::hypot(std::hypot(slope(kZ), slope(kY), slope(kX)), 1.0);
    };
    const auto divisor = [&](const Index3& at) {
        double divergence = 0;
        for (const Axis axis : kAxes) {
            divergence += direction(at, axis) - direction(moved(at, axis, -1), axis);
        }
        return 1 - 0.25 * divergence;
    };
    expectVoxels(context, divisors, divisor, estimate.rounding());
}

}  // namespace

KernelSpec deconvolutionKernel(const std::string& name, DType input) {
    static const std::map<std::string, KernelSpec::Trial> kTrials{
        {"load_field", tryLoadingField},   {"sum_observed", trySumming},
        {"blur_spectrum", tryBlurring},    {"unblur_spectrum", tryUnblurring},
        {"compare", tryComparing},         {"correct", tryCorrecting},
        {"extrapolate", tryExtrapolating}, {"variation_divisors", tryDivisors}};
    return {"restore/deconvolution.cl", name, {}, {{"IN", dtypeName(input)}}, kTrials.at(name)};
}

}  // namespace voxkiln
