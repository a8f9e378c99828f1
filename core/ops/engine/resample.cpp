#include "core/ops/engine/resample.h"

#include <cmath>
#include <numbers>

#include "core/device/cpu_kernels.h"
#include "core/device/images.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kRows = 16;
constexpr int kPrefilterRadius = 12;

std::array<double, 4> weightsAt(double t, Interpolation interpolation, bool onGrid) {
    switch (interpolation) {
        case Interpolation::Nearest: return {1};
        case Interpolation::Linear: return {1 - t, t};
        case Interpolation::Cubic: break;
    }
    if (onGrid) {
        return {0, 1, 0, 0};
    }
    const double s = 1 - t;
    return {s * s * s / 6, (3 * t * t * (t - 2) + 4) / 6, (3 * s * s * (s - 2) + 4) / 6, t * t * t / 6};
}

}  // namespace

std::int64_t tapCount(Interpolation interpolation) {
    return interpolation == Interpolation::Nearest ? 1 : interpolation == Interpolation::Linear ? 2 : 4;
}

std::int64_t Coordinate::firstTap(Interpolation interpolation) const {
    if (interpolation == Interpolation::Nearest) {
        return fraction < 0.5 ? whole : whole + 1;
    }
    return interpolation == Interpolation::Linear ? whole : whole - 1;
}

std::vector<float> cubicPrefilter() {
    // The impulse response of the inverse of (1, 4, 1) / 6.
    std::vector<float> weights;
    for (int offset = -kPrefilterRadius; offset <= kPrefilterRadius; ++offset) {
        weights.push_back(
            static_cast<float>(std::numbers::sqrt3 * std::pow(std::numbers::sqrt3 - 2, std::abs(offset))));
    }
    return weights;
}

DeviceArray resampleAxes(Context& context, const DeviceArray& input,
                         const std::array<AxisSamples, 3>& samples, Interpolation interpolation,
                         const Output& output) {
    const std::int64_t taps = tapCount(interpolation);
    Index3 size{};
    std::array<DeviceBuffer, 3> firsts;
    std::array<DeviceBuffer, 3> weights;
    for (const Axis axis : kAxes) {
        std::vector<std::int32_t> first;
        std::vector<float> weight;
        for (const Coordinate& coordinate : samples[axis].coordinates) {
            first.push_back(KernelArgument::toInt(coordinate.firstTap(interpolation)));
            const auto four = weightsAt(coordinate.fraction, interpolation, samples[axis].onGrid);
            for (std::int64_t tap = 0; tap < taps; ++tap) {
                weight.push_back(static_cast<float>(four[tap]));
            }
        }
        size[axis] = std::ssize(first);
        firsts[axis] = context.memory().tableOf(first);
        weights[axis] = context.memory().tableOf(weight);
    }
    DeviceArray result =
        context.memory().allocate(output.dtype.value_or(taps == 1 ? input.dtype : DType::Float32), size);
    const std::int64_t columns = context.prefersVectors() ? 1 : taps < 4 ? 8 : 2;
    KernelSpec spec{"resample/axis_aligned.cl",
                    "resample_axes",
                    context.prefersVectors() ? Index3{1, 1, 64} : rowGroup(context),
                    {{"IN", dtypeName(input.dtype)},
                     {"OUT", dtypeName(result.dtype)},
                     {"TAPS", std::to_string(taps)},
                     {"ROWS", std::to_string(kRows)},
                     {"COLUMNS", std::to_string(columns)}}};
    const DeviceBuffer stored = context.images().storedFor(spec, input);
    Index3 block{1, kRows, columns};
    double perResult = 20 + 3 * std::pow(taps, 3);
    if (taps > 1 && stored == input.buffer && hasLargeStacks(context)) {
        block = {16, kRows, taps == 2 ? 512 : 128};
        perResult = 2 + std::pow(taps, 2);
        spec.file = "resample/axis_aligned_blocks.cl";
        spec.name = "resample_axes_in_blocks";
        spec.group = {1, 1, 1};
        spec.defines.insert({{"PLANES", std::to_string(block[kZ])}, {"SPAN", std::to_string(block[kX])}});
    }
    context.kernels().run(spec,
                          {{divideRoundingUp(size[kZ], block[kZ]), divideRoundingUp(size[kY], block[kY]),
                            divideRoundingUp(size[kX], block[kX] * spec.group[kX]) * spec.group[kX]},
                           perResult * static_cast<double>(product(block))},
                          {stored, input.size, result, size, firsts[kZ], weights[kZ], firsts[kY], weights[kY],
                           firsts[kX], weights[kX], output.clipFlag});
    return result;
}

}  // namespace voxkiln
