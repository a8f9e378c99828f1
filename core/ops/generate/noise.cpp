#include "core/ops/generate/noise.h"

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/generate/generator.h"

namespace voxkiln {
namespace {

/// By the first two moments, within five standard errors. Poisson's two means take different methods.
void tryDrawing(Context& context, const KernelSpec& kernel) {
    const bool isPoisson = kernel.defines.contains("POISSON");
    for (const double mean : {isPoisson ? 6.0 : 25.0, 64.0}) {
        const Specimen means(context, DType::Float32, kSpecimenSize, [&](const Index3&) { return mean; });
        const Output output{.dtype = kernel.type("OUT")};
        const auto drawn =
            voxelsOf(context, isPoisson ? poissonNoise(context, means.array, {}, output)
                                        : gaussianNoise(context, means.array, std::sqrt(mean), {}, output));
        const auto count = static_cast<double>(drawn.size());
        double sum = 0;
        double squares = 0;
        for (const std::complex<double>& value : drawn) {
            sum += value.real();
            squares += std::norm(value - mean);
        }
        expectNumber(sum / count, mean, 5 * std::sqrt(mean / count));
        expectNumber(squares / count, mean, 5 * mean * std::sqrt(2 / count));
    }
}

DeviceArray drawNoise(Context& context, const char* law, const DeviceArray& means, double sigma,
                      const NoiseStream& stream, const Output& output) {
    if (means.dtype != DType::Float32) {
        throw UsageError("the means of noise must be float32");
    }
    DeviceArray result = context.memory().allocate(output.dtype.value_or(DType::Float32), means.size);
    runOverRows(context,
                {.file = "generate/noise.cl",
                 .name = "draw_noise",
                 .defines = {{law, "1"}, {"IN", "float32"}, {"OUT", dtypeName(result.dtype)}},
                 .trial = tryDrawing},
                result.size,
                {means, result, result.size, stream.origin, std::uint64_t{stream.frame} << 32 | stream.seed,
                 static_cast<float>(sigma), output.clipFlag},
                400);
    return result;
}

Parameter meanParameter(const std::string& value) {
    return {.name = "mean",
            .label = "Mean",
            .help = "A number; or source, a step's id or a file, to add noise to that stack.",
            .kind = ParameterKind::Input,
            .defaultValue = value,
            .isIntensity = true,
            .acceptsNumber = true};
}

TiledTask noiseTask(const Arguments& arguments, const char* law, double sigma) {
    TiledTask task = generatorTask(arguments);
    const bool isUniform = arguments.isNumber("mean");
    if (!isUniform) {
        requireBroadcast(arguments.withInput(task.result), arguments.input(1));
        task.inputBox = [size = arguments.input(1).shape.space](std::size_t input, const Box3& box) {
            return broadcastBox(box, input == 0 ? Index3{1, 1, 1} : size);
        };
    }
    task.scratch = [](const Box3& box) { return Scratch{box.voxels() * sizeof(float)}; };
    task.run = [law, sigma, seed = seedOf(arguments), channels = task.result.shape.c,
                formula = voxelFormula(isUniform ? "p" : "b", true),
                mean = isUniform ? arguments.number("mean") : 0](Context& context, const Tile& tile) {
        const NoiseStream stream{seed, static_cast<std::uint32_t>(tile.frame.t * channels + tile.frame.c),
                                 tile.box.begin()};
        return drawNoise(context, law, applyFormula(context, formula, {tile.inputs, tile.box, {mean}}), sigma,
                         stream, tile.output());
    };
    return task;
}

/// The mean and the standard deviation, within five standard errors. The other columns are left open.
template <int kMean, int kDeviation>
double knownMoments(double /*z*/, double /*row*/, double column) {
    return column == 5 ? kMean : column == 6 ? kDeviation : std::nan("");
}

}  // namespace

DeviceArray gaussianNoise(Context& context, const DeviceArray& means, double sigma, const NoiseStream& stream,
                          const Output& output) {
    return drawNoise(context, "GAUSSIAN", means, sigma, stream, output);
}

DeviceArray poissonNoise(Context& context, const DeviceArray& means, const NoiseStream& stream,
                         const Output& output) {
    return drawNoise(context, "POISSON", means, 0, stream, output);
}

Operation gaussianNoiseOperation() {
    return {.name = "gaussian_noise",
            .label = "Gaussian noise",
            .family = "Generate",
            .help = "Makes white noise with a normal distribution, like a camera's read noise.",
            .parameters = withSeedAndShape({meanParameter("0"),
                                            {.name = "sigma",
                                             .label = "Sigma",
                                             .help = "The standard deviation.",
                                             .defaultValue = "1",
                                             .limits = {0, 1e37},
                                             .slider = {0, 100}}}),
            .prepare = [](const Arguments& arguments) -> Task {
                return noiseTask(arguments, "GAUSSIAN", arguments.number("sigma"));
            },
            .knownAnswer = {"mean=7 sigma=5", known::point, knownMoments<7, 5>, 0.1, {}, {"statistics"}},
            .isGenerator = true};
}

Operation poissonNoiseOperation() {
    return {.name = "poisson_noise",
            .label = "Poisson noise",
            .family = "Generate",
            .help = "Makes photon counts: shot noise about a mean.",
            .parameters = withSeedAndShape({meanParameter("10")}),
            .prepare = [](const Arguments& arguments) -> Task {
                if (arguments.isNumber("mean") && arguments.number("mean") < 0) {
                    throw UsageError("mean= is out of range; a count cannot be negative");
                }
                return noiseTask(arguments, "POISSON", 0);
            },
            .knownAnswer = {"mean=25", known::point, knownMoments<25, 5>, 0.1, {}, {"statistics"}},
            .isGenerator = true};
}

}  // namespace voxkiln
