#include "core/ops/nuclei/find_nuclei.h"

#include <numeric>
#include <utility>

#include "core/ops/engine/grids.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/nuclei/judging.h"
#include "core/ops/objects/basins.h"
#include "core/ops/objects/labels.h"
#include "core/ops/objects/points.h"
#include "core/ops/objects/tally.h"
#include "core/ops/segment/distance.h"
#include "core/ops/segment/label.h"

namespace voxkiln {
namespace {

// Lengths are in diameters.
constexpr double kFineBlur = 0.08;   // smooths noise and chromatin, and keeps necks
constexpr double kCoarseBlur = 0.2;  // leaves shading as it is, but not a nucleus
constexpr double kLeastSigmaInVoxels = 0.6;
constexpr double kOpeningRadius = 0.75;    // such a box fits into no nucleus, and into few clumps
constexpr double kOutlineReach = 0.25;     // to full brightness, yet seldom into a brighter neighbour
constexpr double kOutlineLevel = 0.47;     // half the height, less what a maximum overshoots
constexpr double kNoiseFloor = 4;          // in sigmas, of which an opening lies about 2.5 below the mean
constexpr double kLargestHole = 0.5;       // of a nucleus's volume
constexpr double kWeightOfBrightness = 2;  // beside shape, for nuclei that touch without a neck
constexpr double kRidgeBlur = 0.06;        // takes the steps of the voxels out of the distances
constexpr double kLeastProminence = 0.01;  // of the lower peak
constexpr double kNearestCentres = 0.38;   // a radius, less what the blur draws peaks together
constexpr double kSharedBody =
    0.4;  // of two peaks' depths together; nearer ones are one, whatever the diameter
constexpr double kShadingReach = 2;

/// The stages, on the grid of blocks.
class NucleiSearch {
public:
    NucleiSearch(const WorkingGrid& grid, const Vector3& diameter)
        : grid_(grid),
          diameter_(diameter),
          cell_(blocksAcross(2, diameter, grid.size())),
          cells_(grid.coarser(cell_)) {
        for (const Axis axis : kAxes) {
            diameter_[axis] = grid.size()[axis] > 1 ? diameter[axis] : 0;
            step_[axis] = grid.size()[axis] > 1 ? 1 / diameter[axis] : 1;
        }
    }

    void filter(const Store& binned) {
        constexpr double kFewestVoxelsForPairs = 9;  // smaller nuclei would pass for noise
        constexpr double kPoolingInCells = 0.7;
        const std::vector<Axis> axes = planeAxes(diameter_, grid_.size());
        const Store voxels = withoutHotPixels(grid_, binned, axes);
        const double widest = std::max(std::ranges::max(diameter_), 1.0);
        const Vector3 sigma = std::max(kFineBlur, kLeastSigmaInVoxels / widest) * diameter_;
        const Store fine = grid_.blurred(voxels, sigma);
        const Store coarse = grid_.blurred(voxels, kCoarseBlur * diameter_);
        const Store background = grid_.compute({fine}, [&](Composition& steps) {
            grid_.extreme(steps, grid_.extreme(steps, 0, Fold::Minimum, kOpeningRadius * diameter_),
                          Fold::Maximum, kOpeningRadius * diameter_);
        });
        const Store level = grid_.blockMeans(background, cell_);
        relief_ = cells_.compute({level}, [&](Composition& steps) {
            const Vector3 reach = kShadingReach * diameter_ / cell_;
            steps.formula("a - b", {cells_.extreme(steps, 0, Fold::Maximum, reach),
                                    cells_.extreme(steps, 0, Fold::Minimum, reach)});
        });
        Composition squares({VolumeInfo::of({.space = grid_.size()}, DType::Float32)}, BorderMode::Reflect);
        squares.formula("a * a",
                        {squares.separable(0, roughnessFilter(axes, widest >= kFewestVoxelsForPairs))});
        // The second term is float32's rounding, for a stack without noise.
        noise_ = cells_.formula("sqrt(a) + 1e-6 * abs(b)",
                                {cells_.blurred(grid_.blockMeans(squares.task(), {voxels}, cell_),
                                                kPoolingInCells * Vector3{1, 1, 1}),
                                 level});

        const Store contrast = grid_.formula("a - b", {fine, background});
        const Store top = grid_.compute({contrast}, [&](Composition& steps) {
            grid_.extreme(steps, 0, Fold::Maximum, kOutlineReach * diameter_);
        });
        margins_ = grid_.formula("where(isnan(a + c), -1e30, a - max(p * b, q * c))",
                                 {contrast, top, grid_.enlarged(noise_, cell_)},
                                 {kOutlineLevel, kNoiseFloor * noiseLeftBy(sigma)});
        band_ = grid_.formula("a - b", {fine, coarse});
        bumps_ = grid_.compute({coarse, top}, [&](Composition& steps) {
            steps.formula("where(c > 0 and not isnan(a - b), min(max((a - b) / c, -1), 1), 0)",
                          {0, grid_.blur(steps, 0, kCoarseBlur * diameter_), 1});
        });
    }

    /// Dark nucleoli would dent the distances.
    void fillHoles() {
        const Sweep& sweep = grid_.sweep();
        const Field gaps = grid_.field(
            labelled(sweep, Field::ofFormula(sweep, "a <= 0", {grid_.field(margins_)}, {}, DType::UInt8), 1));
        const double largest = kLargestHole * voxelsOfNucleus(diameter_, grid_.size());
        std::vector<std::uint32_t> holes;
        forEachObject(sweep, gaps, {}, [&](const TalliedObject& gap) {
            // A nucleus may fill most of a small stack.
            if (static_cast<double>(gap.voxels) < largest && gap.bounds != sweep.box) {
                holes.push_back(gap.label);
            }
        });
        saveField(sweep,
                  Field::ofFormula(sweep, "where(b and a > -1e30, max(-a, 1e-30), a)",
                                   {grid_.field(margins_), keeping(sweep, gaps, holes, 0)}),
                  margins_);
    }

    FoundNuclei split() {
        const Sweep& sweep = grid_.sweep();
        const Store depths =
            distancesIn(sweep, Field::ofFormula(sweep, "a > 0", {grid_.field(margins_)}, {}, DType::UInt8),
                        DistanceTo::Zero, step_);
        // Without any background, depths are infinite and there are no nuclei.
        const Store heights = grid_.compute({depths, std::exchange(bumps_, {})}, [&](Composition& steps) {
            const Composition::Value rough =
                steps.formula("2 * a + p * b", {0, 1}, std::array<double, 4>{kWeightOfBrightness});
            const Composition::Value smooth =
                steps.separable(rough, gaussianFilter(kRidgeBlur * diameter_, kWorkingTruncate, {}));
            steps.formula("where(a > 0 and a < -p, b + q, p)", {0, smooth},
                          std::array<double, 4>{-HUGE_VAL, 0});
        });
        const Store ids = grid_.formula("a > p", {heights}, {-HUGE_VAL}, DType::UInt32);
        const Basins basins =
            findBasins(sweep, {.heights = grid_.field(heights), .keepsAllSaddles = true}, ids);
        std::vector<Index3> peaks;
        std::ranges::transform(basins.peaks, std::back_inserter(peaks), &Basins::Peak::voxel);
        const std::vector<double> depthOfPeak = fieldAt(sweep, grid_.field(depths), peaks);
        DisjointSets sets =
            mergeBasins(basins, [&](std::uint32_t higher, std::uint32_t lower, double saddle) {
                const double height = basins.peakOf(lower).height;
                const double together = depthOfPeak[higher - kFirstBasin] + depthOfPeak[lower - kFirstBasin];
                return height - saddle >= kLeastProminence * height &&
                       distanceBetween(basins.peakOf(higher).voxel, basins.peakOf(lower).voxel) >=
                           std::max(kNearestCentres, kSharedBody * together);
            });
        return keepNuclei(candidatesOf(basins, depthOfPeak, sets, ids), ids);
    }

private:
    static double noiseLeftBy(const Vector3& sigma) {
        double share = 1;
        for (const double each : sigma) {
            const std::vector<float> weights = gaussianWeights(each, kWorkingTruncate);
            share *= std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
        }
        return share;
    }

    double distanceBetween(const Index3& a, const Index3& b) const {
        const auto along = [&](Axis axis) { return static_cast<double>(a[axis] - b[axis]) * step_[axis]; };
        return std::hypot(along(kZ), along(kY), along(kX));
    }

    /// Numbers the sets in `ids` that are large enough, from 1. Noise makes far more specks than there are
    /// nuclei.
    std::vector<NucleusCandidate> candidatesOf(const Basins& basins, const std::vector<double>& depthOfPeak,
                                               DisjointSets& sets, const Store& ids) const {
        constexpr double kSmallestShare = 0.04;  // of a nucleus's volume: a third of its diameter
        const Sweep& sweep = grid_.sweep();
        std::vector<std::int64_t> sizes = sizesOf(sweep, grid_.field(ids), basins.ids());
        for (std::uint32_t id = kFirstBasin; id < basins.ids(); ++id) {
            sizes[sets.rootOf(id)] += std::exchange(sizes[id], 0);
        }
        const double smallest = kSmallestShare * voxelsOfNucleus(diameter_, grid_.size());
        std::vector<NucleusCandidate> all;
        std::vector<std::uint32_t> numbers(basins.ids());
        for (std::uint32_t id = kFirstBasin; id < basins.ids(); ++id) {
            const Basins::Peak& peak = basins.peakOf(id);
            if (static_cast<double>(sizes[id]) > smallest) {
                numbers[id] = static_cast<std::uint32_t>(all.size() + 1);
                all.push_back({.label = numbers[id],
                               .peak = peak,
                               .depth = depthOfPeak[id - kFirstBasin],
                               .voxels = static_cast<double>(sizes[id])});
            }
            if (numbers[id] = numbers[sets.rootOf(id)];
                numbers[id] != 0 && peak.height > all[numbers[id] - 1].peak.height) {
                all[numbers[id] - 1].peak = peak;
                all[numbers[id] - 1].depth = depthOfPeak[id - kFirstBasin];
            }
        }
        saveField(sweep, numbered(sweep, grid_.field(ids), numbers), ids);
        forEachObject(sweep, grid_.field(ids), {{grid_.field(band_)}}, [&](const TalliedObject& object) {
            all[object.label - 1].first = object.firstVoxel;
            all[object.label - 1].bandSum = object.values.front().sum;
        });
        const auto cellOf = [this](const NucleusCandidate& each) {
            Index3 cell = each.peak.voxel;
            std::ranges::transform(cell, cell_, cell.begin(), std::divides());
            return cell;
        };
        std::ranges::stable_sort(all, {}, cellOf);
        std::vector<Index3> homes;
        std::ranges::transform(all, std::back_inserter(homes), cellOf);
        const std::vector<double> noise = fieldAt(cells_.sweep(), cells_.field(noise_), homes);
        const std::vector<double> relief = fieldAt(cells_.sweep(), cells_.field(relief_), homes);
        for (std::size_t index = 0; index < all.size(); ++index) {
            all[index].noise = noise[index];
            all[index].relief = relief[index];
        }
        return all;
    }

    FoundNuclei keepNuclei(std::vector<NucleusCandidate> candidates, const Store& ids) const {
        std::vector<std::uint32_t> numbers(candidates.size() + 1);
        std::vector<NucleusCandidate> nuclei =
            thoseThatAreNuclei(std::move(candidates), diameter_, grid_.size());
        std::ranges::sort(nuclei, {}, &NucleusCandidate::first);
        FoundNuclei found{.labels = ids, .margins = margins_};
        for (const NucleusCandidate& nucleus : nuclei) {
            found.sizes.push_back(nucleus.voxels);
            numbers[nucleus.label] = static_cast<std::uint32_t>(found.sizes.size());
        }
        saveField(grid_.sweep(), numbered(grid_.sweep(), grid_.field(ids), numbers), ids);
        return found;
    }

    WorkingGrid grid_;
    Vector3 diameter_;
    Vector3 step_{};
    Index3 cell_;  ///< half a nucleus, for what changes slowly
    WorkingGrid cells_;
    Store noise_;    ///< for each cell
    Store relief_;   ///< for each cell: how far the background rises and falls nearby
    Store margins_;  ///< above 0 inside an outline
    Store band_;     ///< what an outline and a body add, and shading does not
    Store bumps_;    ///< from -1 to 1: how far a voxel is brighter than those around
};

}  // namespace

NucleiStack NucleiStack::of(const Sweep& sweep) {
    const auto [z, y, x] = sweep.box.begin();
    Store voxels = sweep.inputs.front();
    voxels.origin = Box3::at(voxels.origin, {}).relativeTo(sweep.box).begin();
    const Placement toStack = Placement::scaling(
        {1, 1, 1}, {static_cast<double>(z), static_cast<double>(y), static_cast<double>(x)});
    return {{sweep, sweep.box.size(), !isInteger(voxels.dtype()) || !sweep.recorded->isAll()},
            voxels,
            sweep.recorded->seenThrough(toStack)};
}

Index3 blocksAcross(double count, const Vector3& diameter, const Index3& size) {
    // So that 6 um over 0.5 um makes 12, however the division rounds.
    constexpr double kRounding = 1e-9;
    Index3 factor{};
    for (const Axis axis : kAxes) {
        factor[axis] = std::clamp<std::int64_t>(static_cast<std::int64_t>(diameter[axis] / count + kRounding),
                                                1, size[axis]);
    }
    return factor;
}

Index3 blocksForNuclei(const Vector3& diameter, const Index3& size) {
    constexpr double kFewestToSeeANeck = 12;
    return blocksAcross(kFewestToSeeANeck, diameter, size);
}

double voxelsOfNucleus(const Vector3& diameter, const Index3& size) {
    constexpr double kSideOfEqualCube = 0.806;
    double voxels = 1;
    for (const Axis axis : kAxes) {
        voxels *= std::clamp(kSideOfEqualCube * diameter[axis], 1.0, static_cast<double>(size[axis]));
    }
    return voxels;
}

Store withoutHotPixels(const WorkingGrid& grid, const Store& voxels, const std::vector<Axis>& axes) {
    constexpr double kTimesTheSpecksAround = 12;
    SeparableFilter erosion{.fold = Fold::Minimum};
    SeparableFilter mean{.fold = Fold::Mean};
    for (const Axis axis : axes) {
        erosion.window[axis] = 2;
        mean.window[axis] = 7;
    }
    return grid.compute({voxels}, [&](Composition& steps) {
        const Composition::Value opened =
            steps.separable(steps.separable(0, erosion),
                            {.fold = Fold::Maximum, .window = erosion.window, .reflected = true});
        const Composition::Value around = steps.separable(steps.formula("a - b", {0, opened}), mean);
        steps.formula("where(a - b > p * c, b, a)", {0, opened, around},
                      std::array<double, 4>{kTimesTheSpecksAround});
    });
}

FoundNuclei findNuclei(const NucleiStack& stack, const Vector3& diameter) {
    const Index3 factor = blocksForNuclei(diameter, stack.grid.size());
    NucleiSearch search(stack.grid.coarser(factor), diameter / factor);
    search.filter(stack.grid.blockMeans(stack.voxels, factor, stack.recorded));
    search.fillHoles();
    FoundNuclei found = search.split();
    found.factor = factor;
    return found;
}

}  // namespace voxkiln
