#include "core/ops/denoise/similar.h"

#include "core/ops/denoise/noise_level.h"
#include "core/ops/engine/patches.h"

namespace voxkiln {
namespace {

/// Planes usually lie farther apart than pixels, so without a voxel size a flat window is the better guess.
Parameter radiusParameter(const std::string& name, const std::string& label, const std::string& help,
                          const std::string& value, const std::string& uncalibrated = {}) {
    return {.name = name,
            .label = label,
            .help = help + " It is rounded to whole voxels.",
            .kind = ParameterKind::Lengths,
            .defaultValue = value,
            .limits = {0, 100},
            .slider = {0, 7},
            .uncalibratedProposal = uncalibrated,
            .followsProportions = true};
}

/// With a strength given, it is the textbook filter, whose sizes are voxels.
Arguments sizesOf(const Arguments& arguments, const std::string& strength) {
    return arguments.has(strength) ? arguments.inVoxels() : arguments;
}

/// `toSigma` turns the parameter into the engine's sigma.
TiledTask patchTask(const Arguments& arguments, const PatchFilter& filter, const std::string& strength,
                    double (*bestStrength)(const Texture&), double toSigma) {
    filter.check();
    const auto add = [&](Composition& steps, Composition::Value input, const auto& evenedFor) {
        steps.add({{input},
                   DType::Float32,
                   [filter, evenedFor, toSigma](Context& context, const Tile& tile) {
                       const Evened evened = evenedFor(tile);
                       PatchFilter own = filter;
                       own.border.cval = evened.fromOriginal(filter.border.cval);
                       return applyPatches(context, tile.input(), own, toSigma * evened.strength,
                                           tile.output());
                   },
                   filter.window(),
                   false,
                   [filter](const Index3&, const Index3& size) { return filter.scratch(size); }});
    };
    return denoisingTask(arguments, {strength, bestStrength, filter.border.mode, add});
}

// The rules for the best strength are fitted to the stacks of tests/bench/quality.py.

Task prepareNonLocalMeans(const Arguments& arguments) {
    const Arguments sizes = sizesOf(arguments, "sigma");
    return patchTask(
        arguments, {sizes.radii("patch_radius"), sizes.radii("search_radius"), {}, borderOf(arguments)},
        "sigma",
        [](const Texture& texture) {
            const double decades = std::log10(texture.slope / 0.25);
            return std::min(1.08 + std::max(-0.3 * decades, 0.65 * decades), 1.7);
        },
        1);
}

Task prepareBilateral(const Arguments& arguments) {
    const Arguments sizes = sizesOf(arguments, "sigma_intensity");
    return patchTask(
        arguments, {{}, sizes.radii("radius"), sizes.lengths("sigma_space"), borderOf(arguments)},
        "sigma_intensity",
        [](const Texture& texture) {
            return std::clamp(1.5 * std::pow(texture.slopeInside, -0.4), 1.4, 6.0);
        },
        std::numbers::sqrt2);
}

/// An edge of 490, with one column that stands out by 3.
double edgeWithRipple(double z, double y, double x) {
    return known::edge(z, y, x) + (x == 50 ? 3 : 0);
}

/// The ripple spread over its two neighbours, with this weight against their own.
double smoothedRipple(double x, double weight) {
    const double rise = x == 50                 ? 3 / (1 + 2 * weight)
                        : std::abs(x - 50) == 1 ? 3 * weight / (2 + weight)
                                                : 0;
    return known::edge(0, 0, x) + rise;
}

}  // namespace

DeviceArray nonLocalMeans(Context& context, const DeviceArray& input, double sigma, const Index3& patchRadius,
                          const Index3& searchRadius, const Border& border, const Output& output) {
    return applyPatches(context, input, {patchRadius, searchRadius, {}, border}, sigma, output);
}

DeviceArray bilateral(Context& context, const DeviceArray& input, const Index3& radius, double sigmaIntensity,
                      const Vector3& sigmaSpace, const Border& border, const Output& output) {
    return applyPatches(context, input, {{}, radius, sigmaSpace, border},
                        std::numbers::sqrt2 * sigmaIntensity, output);
}

Operation nonLocalMeansOperation() {
    return {.name = "nlm",
            .label = "Non-local means",
            .family = "Denoise",
            .help =
                "Averages each voxel with those nearby whose surroundings look alike. Removes noise, and "
                "keeps edges and texture.",
            .footprint = Footprint::Measured,
            .parameters = withBorder(
                withNoiseModel({strengthParameter("sigma", "Strength",
                                                  "Patches that differ by less than this are averaged."),
                                radiusParameter("patch_radius", "Patch radius",
                                                "The surroundings that are compared.", "2", "0,2,2"),
                                radiusParameter("search_radius", "Search radius",
                                                "How far similar voxels are looked for.", "3", "1,3,3")}),
                "nearest"),
            .prepare = prepareNonLocalMeans,
            .knownAnswer = {"sigma=3 patch_radius=1,1,0 search_radius=1", edgeWithRipple,
                            [](double, double, double x) { return smoothedRipple(x, std::exp(-1)); }, 1e-3}};
}

Operation bilateralOperation() {
    Parameter space = sigmaParameter("How fast the weight falls with distance.", "2");
    space.name = "sigma_space";
    space.label = "Spatial sigma";
    space.followsProportions = true;
    return {
        .name = "bilateral",
        .label = "Bilateral",
        .family = "Denoise",
        .help =
            "A Gaussian blur that leaves out voxels of a very different brightness, so that edges stay "
            "sharp.",
        .footprint = Footprint::Measured,
        .parameters = withBorder(
            withNoiseModel({strengthParameter("sigma_intensity", "Intensity sigma",
                                              "How fast the weight falls with the difference in brightness."),
                            space, radiusParameter("radius", "Radius", "How far the window reaches.", "3")}),
            "nearest"),
        .prepare = prepareBilateral,
        .knownAnswer = {"sigma_intensity=3 sigma_space=1,1,4096 radius=1", edgeWithRipple,
                        [](double, double, double x) { return smoothedRipple(x, std::exp(-0.5)); }, 1e-3}};
}

}  // namespace voxkiln
