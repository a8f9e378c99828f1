#include "core/ops/fourier/spectrum_kernels.h"

#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

void tryLoadingBlock(Context& context, const KernelSpec& kernel) {
    const Specimen in = Specimen::forKernel(context, kernel);
    const Border border{BorderMode::Constant, 3};
    const Box3 positions = Box3::at({-1, -1, -1}, in.array.size);
    const auto tables = indexTables(positions, in.array.size, border.mode);
    MemoryPool& memory = context.memory();
    const DeviceArray block = memory.allocate(DType::Float32, in.array.size + Index3{1, 1, 3});
    runOverRows(context, kernel, block.size,
                {in.array, in.array.size, memory.tableOf(tables[kZ]), memory.tableOf(tables[kY]),
                 memory.tableOf(tables[kX]), positions.size(), 3.0F, block, block.size,
                 memory.allocateBytes(sizeof(std::int32_t)), 1});
    expectVoxels(context, block, [&](const Index3& at) {
        return in.array.box().contains(Box3::at(at, {1, 1, 1})) ? in.at(at + positions.begin(), border) : 0;
    });
}

void tryMultiplying(Context& context, const KernelSpec& kernel) {
    const Specimen spectrum(context, DType::Complex64, kSpecimenSize, 100);
    const Specimen factors(context, DType::Complex64, kSpecimenSize, 100, 1);
    runOverRows(context, kernel, kSpecimenSize, {spectrum.array, factors.array, kSpecimenSize});
    expectVoxels(context, spectrum.array,
                 [&](const Index3& at) { return spectrum.complexAt(at) * factors.complexAt(at); });
}

void tryStoringBlock(Context& context, const KernelSpec& kernel) {
    constexpr Index3 kFrom{1, 2, 3};
    const Specimen in = Specimen::forKernel(context, kernel, kSpecimenSize + kFrom);
    const DeviceArray result = context.memory().allocate(kernel.type("OUT"), kSpecimenSize);
    runOverRows(context, kernel, result.size,
                {in.array, in.array.size, kFrom, result, result.size, Index3{}, result.size, DeviceBuffer{}});
    expectVoxels(context, result, [&](const Index3& at) { return in(at + kFrom); });
}

void tryLogPower(Context& context, const KernelSpec& kernel) {
    const Specimen spectrum(context, DType::Complex64, kSpecimenSize, 1000);
    const DeviceArray result = context.memory().allocate(kernel.type("OUT"), kSpecimenSize);
    runOverRows(context, kernel, result.size,
                {spectrum.array, result, result.size, Index3{1, 1, 1}, DeviceBuffer{}});
    const auto logPower = [&](Index3 at) {
        for (const Axis axis : kAxes) {
            at[axis] = borderIndex(at[axis] - 1, kSpecimenSize[axis], BorderMode::Wrap);
        }
        return std::log10(1 + std::norm(spectrum.complexAt(at)));
    };
    expectVoxels(context, result, logPower, 1e-4);
}

void tryCompleting(Context& context, const KernelSpec& kernel) {
    const DeviceArray whole = context.memory().allocate(DType::Complex64, kSpecimenSize);
    const auto [depth, height, width] = whole.size;
    const Specimen half(context, DType::Complex64, {depth, height, width / 2 + 1}, 100);
    runOverRows(context, kernel, whole.size, {half.array, whole, whole.size, Index3{0, 1, 1}});
    expectVoxels(context, whole, [&](const Index3& at) {
        const Index3 opposite{at[kZ], (whole.size[kY] - at[kY]) % whole.size[kY], whole.size[kX] - at[kX]};
        return at[kX] < half.array.size[kX] ? half.complexAt(at) : std::conj(half.complexAt(opposite));
    });
}

}  // namespace

KernelSpec loadBlockKernel(DType input) {
    return {"fourier/convolution.cl", "load_block", {}, {{"IN", dtypeName(input)}}, tryLoadingBlock};
}

KernelSpec multiplySpectraKernel() {
    return {"fourier/convolution.cl", "multiply_spectra", {}, {{"IN", "float32"}}, tryMultiplying};
}

KernelSpec storeBlockKernel(DType result) {
    return {"fourier/convolution.cl",
            "store_block",
            {},
            {{"IN", "float32"}, {"OUT", dtypeName(result)}},
            tryStoringBlock};
}

KernelSpec logPowerKernel(DType result) {
    return {"fourier/spectrum.cl",
            "log_power",
            {},
            {{"IN", "complex64"}, {"OUT", dtypeName(result)}},
            tryLogPower};
}

KernelSpec completeSpectrumKernel() {
    return {"fourier/spectrum.cl", "complete_spectrum", {}, {{"IN", "complex64"}}, tryCompleting};
}

}  // namespace voxkiln
