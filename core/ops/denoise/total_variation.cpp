#include "core/ops/denoise/total_variation.h"

#include <cfloat>

#include "core/device/memory_pool.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/denoise/noise_level.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/volume/finest_spacing.h"

namespace voxkiln {
namespace {

/// News travels one voxel an iteration, so a false edge this far away is never felt.
Index3 reachOf(std::int64_t iterations) {
    return {2 * iterations - 1, 2 * iterations - 1, 2 * iterations - 1};
}

/// Smaller arrays stay in a GPU's cache between the two halves of an iteration, and need two arrays fewer so.
bool isWorthFusing(const Index3& size) {
    return product(size) >= 1 << 23;
}

struct Descent {
    std::int64_t iterations = 0;
    float step = 0;
    float stepPerWeight = 0;
    std::array<float, 3> along{1, 1, 1};  ///< how much a difference along each axis counts
};

void tryVariation(Context& context, const KernelSpec& kernel);

/// What one work-item of the fused kernel walks through. Other row counts were slower on an H200.
constexpr std::int64_t kFusedRows = 4;
constexpr std::int64_t kFusedPlanes = 16;

KernelSpec fusedKernel() {
    return {.file = "denoise/total_variation.cl",
            .name = "iterate",
            .group = {1, 4, 64},
            .defines = {{"ROWS", std::to_string(kFusedRows)}, {"PLANES", std::to_string(kFusedPlanes)}},
            .trial = tryVariation};
}

DeviceArray iterateVariation(Context& context, const DeviceArray& noisy, const Descent& descent, bool fuses) {
    const Index3& size = noisy.size;
    const auto newArray = [&] { return context.memory().allocate(DType::Float32, size); };
    std::array<DeviceArray, 3> field{newArray(), newArray(), newArray()};
    std::array<DeviceArray, 3> next{newArray()};
    const std::array<float, 3>& along = descent.along;
    const auto kernel = [](const char* name) {
        return KernelSpec{.file = "denoise/total_variation.cl", .name = name, .trial = tryVariation};
    };
    const auto updateImage = [&] {
        runOverRows(context, kernel("update_image"), size,
                    {noisy, next[0], field[kZ], field[kY], field[kX], size, along[kZ], along[kY], along[kX]},
                    40);
        return next[0];
    };
    const auto updateField = [&](const DeviceArray& image, std::int32_t isFirst) {
        runOverRows(context, kernel("update_field"), size,
                    {image, field[kZ], field[kY], field[kX], size, along[kZ], along[kY], along[kX],
                     descent.step, descent.stepPerWeight, isFirst},
                    60);
    };
    updateField(noisy, 1);
    for (std::int64_t iteration = 2; iteration < descent.iterations; ++iteration) {
        if (!fuses) {
            updateField(updateImage(), 0);
            continue;
        }
        std::ranges::for_each(next, [&](DeviceArray& array) { array = array.buffer ? array : newArray(); });
        context.kernels().run(
            fusedKernel(),
            {{divideRoundingUp(size[kZ], kFusedPlanes), divideRoundingUp(size[kY], kFusedRows), size[kX]},
             100.0 * kFusedRows * kFusedPlanes},
            {noisy, field[kZ], field[kY], field[kX], size, along[kZ], along[kY], along[kX], descent.step,
             descent.stepPerWeight, next[kZ], next[kY], next[kX]});
        std::swap(field, next);
    }
    return updateImage();
}

void tryVariation(Context& context, const KernelSpec& kernel) {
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
    expectVoxels(context, iterateVariation(context, noisy.array, {2, kStep, kStepPerWeight}, false),
                 afterOneStep, noisy.rounding());
    if (kernel.name == "iterate") {
        const Specimen deep(context, DType::Float32, {19, 11, 70}, 100);
        const Descent descent{4, kStep, kStepPerWeight, {0.5, 1, 0.75}};
        const auto inHalves = voxelsOf(context, iterateVariation(context, deep.array, descent, false));
        expectVoxels(context, iterateVariation(context, deep.array, descent, true),
                     [&](const Index3& at) { return inHalves[offsetOf(at, deep.array.size)]; });
    }
}

/// It follows from the whole stack, so that a thin tile does not change it.
struct Coupling {
    Vector3 along{};  ///< how much a difference along each axis counts
    double step = 0;

    /// Planes that lie farther apart differ more, and so are held together less.
    Coupling(const Index3& size, const Vector3& proportions) {
        double sum = 0;
        for (const Axis axis : kAxes) {
            along[axis] = size[axis] > 1 ? std::sqrt(proportions[axis]) : 0;
            sum += along[axis] * along[axis];
        }
        step = 0.5 / std::max(sum, 1.0);
    }

    static Coupling textbook(const Index3& size) { return {size, {1, 1, 1}}; }

    Coupling slowedTo(double share) const {
        Coupling slower = *this;
        slower.step *= share;
        return slower;
    }
};

DeviceArray minimiseVariation(Context& context, const DeviceArray& input, const Coupling& coupling,
                              double weight, std::int64_t iterations, const Output& output) {
    if (!(weight > 0) || iterations < 2) {
        return convert(context, input,
                       {output.region, output.dtype.value_or(DType::Float32), output.clipFlag});
    }
    const Box3 region = output.region.value_or(input.box());
    const Box3 box = intersection(windowsOver(region, reachOf(iterations)), input.box());
    const DeviceArray noisy = convert(context, input, {box, DType::Float32});
    const auto [along, step] = coupling;
    const Descent descent{
        iterations,
        static_cast<float>(step),
        static_cast<float>(std::min<double>(step / weight, FLT_MAX)),
        {static_cast<float>(along[kZ]), static_cast<float>(along[kY]), static_cast<float>(along[kX])}};
    const bool fuses =
        !context.prefersVectors() && isWorthFusing(box.size()) && context.kernels().accepts(fusedKernel());
    return convert(context, iterateVariation(context, noisy, descent, fuses),
                   {region.relativeTo(box), output.dtype, output.clipFlag});
}

// These rules are fitted to the stacks of tests/bench/quality.py.

/// From 0 for a sparse or a clear specimen to 1 for one that is dim, and slopes gently everywhere. Iterations
/// would cut that into stairs, so it gets a higher weight and shorter steps, which act more like a blur.
double softness(const Texture& texture) {
    return std::clamp(std::log2(24 / texture.tails) / 2, 0.0, 1.0) *
           std::clamp(std::log2(1 / texture.slope) / 2, 0.0, 1.0);
}

double bestWeight(const Texture& texture) {
    const double sharp = std::min(
        {0.7, 0.5 * std::pow(texture.slopeInside, -0.3), 0.42 * std::pow(texture.slopeInside, -0.7)});
    return sharp * std::pow(2.1, std::pow(softness(texture), 2));
}

/// The longest leaves the finest noise swinging to and fro.
double shareOfLongestStep(const std::optional<Texture>& texture) {
    return texture ? 0.9 * std::pow(std::clamp(0.012 / texture->slope, 0.08, 1.0), softness(*texture)) : 1;
}

Task prepareTotalVariation(const Arguments& arguments) {
    const std::int64_t iterations = std::llround(arguments.number("iterations"));
    const VolumeInfo& stack = arguments.input();
    const Coupling coupling = arguments.has("weight") ? Coupling::textbook(stack.shape.space)
                                                      : Coupling(stack.shape.space, proportionsOf(stack));
    const auto add = [&](Composition& steps, Composition::Value input, const auto& evenedFor) {
        const Composition::Value marked = steps.gapsAsNan(input);
        steps.add({{marked},
                   DType::Float32,
                   [coupling, iterations, evenedFor](Context& context, const Tile& tile) {
                       const Evened evened = evenedFor(tile);
                       return minimiseVariation(context, tile.input(),
                                                coupling.slowedTo(shareOfLongestStep(evened.texture)),
                                                evened.strength, iterations, tile.output());
                   },
                   reachOf(iterations),
                   false,
                   [](const Index3& from, const Index3&) {
                       return Scratch(isWorthFusing(from) ? 7 : 5, product(from) * sizeof(float));
                   }});
        if (marked != input) {
            steps.formula("where(isnan(a), b, a)", {steps.last(), input});
        }
    };
    TiledTask task = denoisingTask(arguments, {"weight", bestWeight, BorderMode::Nearest, add});
    task.worksOnHalo = true;
    return task;
}

}  // namespace

DeviceArray totalVariation(Context& context, const DeviceArray& input, double weight, std::int64_t iterations,
                           const Output& output) {
    return minimiseVariation(context, input, Coupling::textbook(input.size), weight, iterations, output);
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
