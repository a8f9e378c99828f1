#include "core/ops/nuclei/diameter.h"

#include <numbers>
#include <numeric>

namespace voxkiln {
namespace {

/// 1 where `blurred` curves alike along both `axes`, as on a ball, down to 0 on a fibre or a membrane.
Composition::Value roundness(Composition& steps, Composition::Value blurred, const std::vector<Axis>& axes,
                             const Vector3& sigma) {
    const auto curvature = [&](Axis first, Axis second) {
        std::array<std::vector<float>, 3> weights{{{1}, {1}, {1}}};
        for (const Axis axis : {first, second}) {
            const auto unit = static_cast<float>(sigma[axis]);
            weights[axis] = first == second ? std::vector{unit * unit, -2 * unit * unit, unit * unit}
                                            : std::vector{-unit / 2, 0.0F, unit / 2};
        }
        return steps.separable(blurred, SeparableFilter::weighted(weights, {}));
    };
    return steps.formula(
        "max(0, 1 - ((a - b) * (a - b) + 4 * c * c) / ((a + b) * (a + b) + 1e-30))",
        {curvature(axes[0], axes[0]), curvature(axes[1], axes[1]), curvature(axes[0], axes[1])});
}

/// How lopsided a difference of Gaussians is. Noise and shading are symmetric, and bright balls are not.
/// With two `axes`, only what is round in their plane counts.
double blobScore(const WorkingGrid& grid, const Store& voxels, const std::vector<Axis>& axes,
                 const Vector3& diameter) {
    constexpr double kBlocksAcross = 5;    // keeps sigma above a block
    constexpr double kSigmaOfBall = 0.23;  // the band that a ball excites most
    const Index3 factor = blocksAcross(kBlocksAcross, diameter, grid.size());
    const WorkingGrid blocks = grid.coarser(factor);
    const Vector3 sigma = kSigmaOfBall * diameter / factor;
    const Store band = blocks.compute({grid.blockMeans(voxels, factor)}, [&](Composition& steps) {
        const Composition::Value narrow = blocks.blur(steps, 0, sigma);
        const Composition::Value wide = blocks.blur(steps, 0, 1.6 * sigma);
        const Composition::Value lopsided = steps.formula("(a - b) * abs(a - b)", {narrow, wide});
        if (axes.size() == 2) {
            steps.formula("a * b", {lopsided, roundness(steps, wide, axes, sigma)});
        }
    });
    return summarise(blocks.sweep().context, DType::Float32, blocks.sweep().scan(band)).mean;
}

/// The best two, at most.
std::vector<double> likelyDiameters(const NucleiStack& stack, const Vector3& proportions) {
    constexpr double kSmallestDiameter = 4;
    constexpr double kWidestOverField =
        1.5;  // so that the score of a nucleus that fills the field can fall again
    const WorkingGrid& grid = stack.grid;
    const std::vector<Axis> axes = planeAxes(proportions, grid.size());
    double field = axes.empty() ? 0 : HUGE_VAL;
    for (const Axis axis : axes) {
        field = std::min(field, static_cast<double>(grid.size()[axis]) / proportions[axis]);
    }
    const Store voxels =
        withoutHotPixels(grid, grid.blockMeans(stack.voxels, {1, 1, 1}, stack.recorded), axes);
    const auto diameterAt = [&](std::size_t step) {
        return kSmallestDiameter * std::pow(std::numbers::sqrt2, step);
    };
    const auto scoreAt = [&](std::size_t step, const std::vector<Axis>& roundAlong) {
        // Of nearly equal scores, that of a nucleus must beat that of a clump.
        const double diameter = diameterAt(step);
        return blobScore(grid, voxels, roundAlong, diameter * proportions) / std::pow(diameter, 0.25);
    };
    std::vector<double> scores;
    while (diameterAt(scores.size()) < std::min(kWidestOverField * field, kWidestNuclei)) {
        scores.push_back(scoreAt(scores.size(), {}));
    }
    // What still grows beyond the size of the field is shading.
    std::vector<std::size_t> peaks;
    for (std::size_t step = 0; step + 1 < scores.size(); ++step) {
        if (scores[step] >= scores[step + 1] && (step == 0 || scores[step] >= scores[step - 1])) {
            peaks.push_back(step);
        }
    }
    // Fibres and the bright rims of nuclei make peaks too.
    if (peaks.size() > 1) {
        for (const std::size_t step : peaks) {
            scores[step] = scoreAt(step, axes);
        }
    }
    std::ranges::stable_sort(peaks, std::greater(), [&](std::size_t step) { return scores[step]; });
    std::vector<double> diameters(std::min<std::size_t>(peaks.size(), 2));
    std::transform(peaks.begin(), peaks.begin() + std::ssize(diameters), diameters.begin(), diameterAt);
    return diameters;
}

/// Half of the volume is in larger ones.
double typicalSize(std::vector<double> sizes) {
    std::ranges::sort(sizes);
    double half = std::accumulate(sizes.begin(), sizes.end(), 0.0) / 2;
    return *std::ranges::find_if(sizes, [&](double size) { return (half -= size) <= 0; });
}

}  // namespace

double estimateDiameter(const NucleiStack& stack, const Vector3& proportions) {
    constexpr int kStepsInAnOctave = 32;
    for (const double guess : likelyDiameters(stack, proportions)) {
        const FoundNuclei found = findNuclei(stack, guess * proportions);
        if (found.sizes.empty()) {
            continue;
        }
        const double typical = typicalSize(found.sizes);
        const Index3 blocks = stack.grid.coarser(found.factor).size();
        const auto misfitOf = [&](double diameter) {
            return std::abs(voxelsOfNucleus(diameter * proportions / found.factor, blocks) - typical);
        };
        double best = guess;
        for (int step = -kStepsInAnOctave; step <= kStepsInAnOctave; ++step) {
            best = std::ranges::min(best, guess * std::exp2(static_cast<double>(step) / kStepsInAnOctave), {},
                                    misfitOf);
        }
        return best;
    }
    return 0;
}

}  // namespace voxkiln
