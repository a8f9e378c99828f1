#include "core/ops/engine/resample.h"

#include <cmath>
#include <numbers>

#include "core/device/cpu_kernels.h"
#include "core/device/images.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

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

Coordinate coordinateOf(double place) {
    return {static_cast<std::int64_t>(std::floor(place)), place - std::floor(place)};
}

void tryResampling(Context& context, const KernelSpec& kernel) {
    constexpr Index3 kSize{3, 19, 37};
    const Specimen in = Specimen::forKernel(context, kernel, {3, 14, 27});
    const auto placeOf = [](std::int64_t index) { return 0.75 * static_cast<double>(index) - 0.3; };
    std::array<AxisSamples, 3> samples;
    for (const Axis axis : kAxes) {
        for (std::int64_t index = 0; index < kSize[axis]; ++index) {
            samples[axis].coordinates.push_back(coordinateOf(placeOf(index)));
        }
    }
    const Interpolation interpolation = interpolationOf(kernel);
    const auto answer = [&](const Index3& at) {
        return interpolateSpecimen(in, {placeOf(at[kZ]), placeOf(at[kY]), placeOf(at[kX])}, interpolation,
                                   {BorderMode::Nearest});
    };
    expectVoxels(context,
                 resampleAxes(context, in.array, samples, interpolation, {.dtype = kernel.type("OUT")}),
                 answer, in.rounding());
}

}  // namespace

double interpolateSpecimen(const Specimen& specimen, const Vector3& place, Interpolation interpolation,
                           const Border& border) {
    Index3 first{};
    std::array<std::array<double, 4>, 3> weights{};
    for (const Axis axis : kAxes) {
        const Coordinate coordinate = coordinateOf(place[axis]);
        first[axis] = coordinate.firstTap(interpolation);
        weights[axis] = weightsAt(coordinate.fraction, interpolation, coordinate.fraction == 0);
    }
    const std::int64_t taps = tapCount(interpolation);
    double sum = 0;
    forEachVoxelOf(Box3::of({taps, taps, taps}), [&](const Index3& tap) {
        sum += weights[kZ][tap[kZ]] * weights[kY][tap[kY]] * weights[kX][tap[kX]] *
               specimen.at(first + tap, border);
    });
    return sum;
}

Interpolation interpolationOf(const KernelSpec& kernel) {
    const std::string& taps = kernel.defines.at("TAPS");
    return taps == "1" ? Interpolation::Nearest : taps == "2" ? Interpolation::Linear : Interpolation::Cubic;
}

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
                     {"COLUMNS", std::to_string(columns)}},
                    tryResampling};
    const DeviceBuffer stored = context.images().storedFor(spec, input);
    Index3 block{1, kRows, columns};
    double perResult = 20 + 3 * std::pow(taps, 3);
    if (taps > 1 && stored == input.buffer && hasLargeStacks(context)) {
        const Index3 large{16, kRows, taps == 2 ? 512 : 128};
        KernelSpec inBlocks{"resample/axis_aligned_blocks.cl",
                            "resample_axes_in_blocks",
                            {1, 1, 1},
                            spec.defines,
                            tryResampling};
        inBlocks.defines.insert({{"PLANES", std::to_string(large[kZ])}, {"SPAN", std::to_string(large[kX])}});
        if (context.kernels().accepts(inBlocks)) {
            spec = std::move(inBlocks);
            block = large;
            perResult = 2 + std::pow(taps, 2);
        }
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
