#include "core/ops/denoise/total_variation.h"

#include <cfloat>

#include "core/device/memory_pool.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/denoise/noise_level.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

/// News travels one voxel an iteration, so a false edge this far away is never felt.
Index3 reachOf(std::int64_t iterations) {
    return {2 * iterations - 1, 2 * iterations - 1, 2 * iterations - 1};
}

void tryVariation(Context& context, const KernelSpec& kernel);

DeviceArray iterateVariation(Context& context, const DeviceArray& noisy, std::int64_t iterations, float step,
                             float stepPerWeight) {
    const Index3& size = noisy.size;
    std::array<DeviceArray, 4> arrays;
    std::ranges::generate(arrays, [&] { return context.memory().allocate(DType::Float32, size); });
    const auto& [image, pz, py, px] = arrays;
    const auto kernel = [](const char* name) {
        return KernelSpec{.file = "denoise/total_variation.cl", .name = name, .trial = tryVariation};
    };
    for (std::int64_t iteration = 1; iteration < iterations; ++iteration) {
        runOverRows(
            context, kernel("update_field"), size,
            {iteration == 1 ? noisy : image, pz, py, px, size, step, stepPerWeight, iteration == 1 ? 1 : 0},
            60);
        runOverRows(context, kernel("update_image"), size, {noisy, image, pz, py, px, size}, 40);
    }
    return image;
}

void tryVariation(Context& context, const KernelSpec& /*kernel*/) {
    constexpr float kStep = 0.125;
    constexpr float kStepPerWeight = 0.03125;
    constexpr std::array<Index3, 3> kAhead{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    const Specimen noisy(context, DType::Float32, kSpecimenSize, 100);
    const auto field = [&](Axis along, const Index3& at) {
        Vector3 slope{};
        for (const Axis axis : kAxes) {
            slope[axis] = noisy.at(at + kAhead[axis], {BorderMode::Nearest}) - noisy(at);
        }
        return -kStep * slope[along] / (1 + kStepPerWeight * std::hypot(slope[kZ], slope[kY], slope[kX]));
    };
    const auto afterOneStep = [&](const Index3& at) {
        double value = noisy(at);
        for (const Axis axis : kAxes) {
            Index3 behind = at;
            value += (behind[axis]-- > 0 ? field(axis, behind) : 0) - field(axis, at);
        }
        return value;
    };
    expectVoxels(context, iterateVariation(context, noisy.array, 2, kStep, kStepPerWeight), afterOneStep,
                 noisy.rounding());
}

/// `stackSize` sets the step, which must not change with a tile that is one voxel thick.
DeviceArray minimiseVariation(Context& context, const DeviceArray& input, const Index3& stackSize,
                              double weight, std::int64_t iterations, const Output& output) {
    if (!(weight > 0) || iterations < 2) {
        return convert(context, input,
                       {output.region, output.dtype.value_or(DType::Float32), output.clipFlag});
    }
    const Box3 region = output.region.value_or(input.box());
    const Box3 box = intersection(windowsOver(region, reachOf(iterations)), input.box());
    const DeviceArray noisy = convert(context, input, {box, DType::Float32});
    const auto dimensions = std::ranges::count_if(stackSize, [](std::int64_t length) { return length > 1; });
    const double step = 0.5 / std::max(static_cast<double>(dimensions), 1.0);
    const auto stepPerWeight = static_cast<float>(std::min<double>(step / weight, FLT_MAX));
    const DeviceArray image =
        iterateVariation(context, noisy, iterations, static_cast<float>(step), stepPerWeight);
    return convert(context, image, {region.relativeTo(box), output.dtype, output.clipFlag});
}

Task prepareTotalVariation(const Arguments& arguments) {
    const std::int64_t iterations = std::llround(arguments.number("iterations"));
    const Index3 size = arguments.input().shape.space;
    return denoisingTask(arguments, BorderMode::Nearest, "weight", 1,
                         [&](Composition& steps, Composition::Value input, const auto& weightFor) {
                             const Composition::Value marked = steps.gapsAsNan(input);
                             steps.add({{marked},
                                        DType::Float32,
                                        [size, iterations, weightFor](Context& context, const Tile& tile) {
                                            return minimiseVariation(context, tile.input(), size,
                                                                     weightFor(tile), iterations,
                                                                     tile.output());
                                        },
                                        reachOf(iterations),
                                        false,
                                        [](const Index3& from, const Index3&) {
                                            return Scratch(5, product(from) * sizeof(float));
                                        }});
                             if (marked != input) {
                                 steps.formula("where(isnan(a), b, a)", {steps.last(), input});
                             }
                         });
}

}  // namespace

DeviceArray totalVariation(Context& context, const DeviceArray& input, double weight, std::int64_t iterations,
                           const Output& output) {
    return minimiseVariation(context, input, input.size, weight, iterations, output);
}

Operation totalVariationOperation() {
    return {
        .name = "tv",
        .label = "Total variation",
        .family = "Denoise",
        .help = "Flattens noise into even regions with sharp edges. Suits stacks that are to be segmented.",
        .footprint = Footprint::Measured,
        .parameters = withNoiseModel({strengthParameter("weight", "Weight", "More gives flatter regions."),
                                      {.name = "iterations",
                                       .label = "Iterations",
                                       .help = "Each one widens the margin that a tile needs by one voxel.",
                                       .defaultValue = "50",
                                       .limits = {1, 10000},
                                       .slider = {1, 200},
                                       .isWhole = true}}),
        .prepare = prepareTotalVariation,
        // One step of 1/6 moves this much across the edge of 490.
        .knownAnswer = {"weight=10 iterations=2", known::edge,
                        [](double z, double y, double x) {
                            const double flow = 490.0 / 6 / (1 + 490.0 / 60);
                            return known::edge(z, y, x) + (x == 99 ? flow : x == 100 ? -flow : 0);
                        },
                        1e-3}};
}

}  // namespace voxkiln
