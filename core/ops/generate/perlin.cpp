#include "core/ops/generate/perlin.h"

#include <numeric>
#include <random>

#include "core/device/memory_pool.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/generate/generator.h"

namespace voxkiln {
namespace {

/// As x, y, z, 0.
std::array<std::array<float, 4>, 16> perlinGradients(bool isFlat) {
    std::array<std::array<float, 4>, 16> gradients{};
    for (std::size_t k = 0; k < gradients.size(); ++k) {
        if (isFlat) {
            const double angle = static_cast<double>(2 * k + 1) * std::numbers::pi / 16;
            gradients[k] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
        } else {
            // The twelve edges of a cube, and again four that add up to nothing.
            const std::size_t edge = k < 12 ? k : std::array{0, 1, 9, 11}.at(k - 12);
            gradients[k][edge < 8 ? 0 : 1] = edge % 2 == 0 ? 1 : -1;
            gradients[k][edge < 4 ? 1 : 2] = edge % 4 < 2 ? 1 : -1;
        }
    }
    return gradients;
}

Task preparePerlin(const Arguments& arguments) {
    TiledTask task = generatorTask(arguments);
    const Arguments onResult = arguments.withInput(task.result);
    const PerlinNoise noise{onResult.lengths("scale"), onResult.perAxis("shift", 0), seedOf(arguments),
                            task.result.shape.space[kZ] == 1};
    task.run = [noise](Context& context, const Tile& tile) {
        return perlin(context, noise, tile.box, tile.output());
    };
    return task;
}

/// Along a line of the lattice, the noise blends the slopes at the two nearest points.
void tryPerlin(Context& context, const KernelSpec& kernel) {
    constexpr std::int64_t kCell = 4;
    const auto order = perlinPermutation(0);
    const auto gradients = perlinGradients(false);
    const auto onLine = [&](const Index3& at) {
        const auto slope = [&](std::int64_t cell) {
            return gradients[order[(order[(order[cell % 256] + at[kY]) % 256] + at[kZ]) % 256] % 16][0];
        };
        const double t = static_cast<double>(at[kX] % kCell) / kCell;
        return std::lerp(slope(at[kX] / kCell) * t, slope(at[kX] / kCell + 1) * (t - 1),
                         t * t * t * (t * (6 * t - 15) + 10));
    };
    expectVoxels(context,
                 perlin(context, {{1, 1, kCell}}, Box3::of(kSpecimenSize), {.dtype = kernel.type("OUT")}),
                 onLine, 1e-5);
}

}  // namespace

std::array<std::int32_t, 256> perlinPermutation(std::uint32_t seed) {
    // The standard fixes this generator's numbers, but not what std::shuffle does with them.
    std::mt19937 random(seed);
    std::array<std::int32_t, 256> order{};
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t i = order.size() - 1; i > 0; --i) {
        std::swap(order[i], order[random() % (i + 1)]);
    }
    return order;
}

DeviceArray perlin(Context& context, const PerlinNoise& noise, const Box3& box, const Output& output) {
    MemoryPool& memory = context.memory();
    DeviceArray result = memory.allocate(output.dtype.value_or(DType::Float32), box.size());
    const auto places = [&](Axis axis) {
        std::vector<std::array<float, 2>> table;
        for (std::int64_t index = box[axis].begin; index < box[axis].end; ++index) {
            const double place =
                (noise.scale[axis] > 1e-9 ? static_cast<double>(index) / noise.scale[axis] : 0) +
                noise.shift[axis];
            const double cell = std::floor(place);
            table.push_back(
                {static_cast<float>(cell - 256 * std::floor(cell / 256)), static_cast<float>(place - cell)});
        }
        return memory.tableOf(table);
    };
    runOverRows(context,
                {.file = "generate/perlin.cl",
                 .name = "perlin",
                 .defines = {{"IN", "float32"}, {"OUT", dtypeName(result.dtype)}},
                 .trial = tryPerlin},
                result.size,
                {result, result.size, places(kZ), places(kY), places(kX),
                 memory.tableOf(perlinPermutation(noise.seed)), memory.tableOf(perlinGradients(noise.isFlat)),
                 output.clipFlag},
                200);
    return result;
}

Operation perlinOperation() {
    return {.name = "perlin",
            .label = "Perlin noise",
            .family = "Generate",
            .help = "Makes smooth, cloudy noise between about -1 and 1.",
            .parameters =
                withSeedAndShape({{.name = "scale",
                                   .label = "Scale",
                                   .help = "The size of the clouds: the distance between lattice points.",
                                   .kind = ParameterKind::Lengths,
                                   .defaultValue = "10",
                                   .limits = {0, 1e9},
                                   .slider = {2, 100}},
                                  {.name = "shift",
                                   .label = "Shift",
                                   .help = "Moves the noise, in units of the scale.",
                                   .kind = ParameterKind::Factors,
                                   .defaultValue = "0",
                                   .limits = {-1e6, 1e6},
                                   .slider = {0, 10},
                                   .advanced = true}}),
            .prepare = preparePerlin,
            // Halfway along a cell's edge, the noise is a quarter of the difference between two gradients of
            // -1, 0 or 1.
            .knownAnswer = {"scale=1,1,2",
                            known::point,
                            [](double, double, double) { return 1.0; },
                            0,
                            {},
                            {"expression formula='4 * a == round(4 * a) and abs(a) <= x % 2 / 2' id=valid",
                             "expression input=step1 formula='a != 0'", "maximum size=1,21,65",
                             "expression formula=a*b b=valid"}},
            .isGenerator = true};
}

}  // namespace voxkiln
