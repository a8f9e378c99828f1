#include "core/ops/fourier/power_spectrum.h"

#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/fourier/fftshift.h"
#include "core/ops/fourier/parameters.h"
#include "core/ops/fourier/spectrum_kernels.h"

namespace voxkiln {
namespace {

DeviceArray centredLogPower(Context& context, const DeviceArray& spectrum, const FftAxes& axes, DType dtype,
                            const DeviceBuffer& clipFlag) {
    DeviceArray result = context.memory().allocate(dtype, spectrum.size);
    runOverRows(context, logPowerKernel(dtype), result.size,
                {spectrum, result, result.size, fftShiftOf(result.size, axes, false), clipFlag});
    return result;
}

Task preparePowerSpectrum(const Arguments& arguments) {
    TiledTask task = fftTask(arguments, false);
    task.result.dtype = arguments.resultType(DType::Float32);
    task.computesIntensities();
    task.scratch = [ofTransform = task.scratch](const Box3& box) {
        Scratch scratch = ofTransform(box);
        scratch.push_back(box.voxels() * byteSize(DType::Complex64));
        return scratch;
    };
    task.run = [transform = task.run, axes = fftAxesOf(arguments)](Context& context, const Tile& tile) {
        return centredLogPower(context, transform(context, tile), axes, tile.dtype, tile.clipFlag);
    };
    return task;
}

/// The bright point, and one of half its value in the first voxel.
double twoPoints(double z, double y, double x) {
    return known::point(z, y, x) + (z + y + x == 0 ? known::kBright / 2 : 0);
}

double fringesOfTwoPoints(double z, double y, double x) {
    const double turns = 5 * (z - 5) / known::kSize[kZ] + 15 * (y - 10) / known::kSize[kY] +
                         143 * (x - 145) / known::kSize[kX];
    return std::log10(1 + known::kBright * known::kBright * (1.25 + std::cos(2 * std::numbers::pi * turns)));
}

}  // namespace

DeviceArray logPowerSpectrum(Context& context, const DeviceArray& input, const FftOptions& options) {
    return centredLogPower(context, fft(context, input, options), options.axes, DType::Float32, nullptr);
}

Operation powerSpectrumOperation() {
    return {.name = "power_spectrum",
            .label = "Power spectrum",
            .family = "Fourier",
            .help = "The spectrum to look at: log10(1 + squared magnitude), with frequency 0 in the middle.",
            .footprint = Footprint::Whole,
            .parameters = {fftAxesParameter(), fftLibraryParameter()},
            .prepare = preparePowerSpectrum,
            .knownAnswer = {.input = twoPoints, .result = fringesOfTwoPoints, .tolerance = 1e-4},
            .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
