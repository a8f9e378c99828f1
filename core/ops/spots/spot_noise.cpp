#include "core/ops/spots/spot_noise.h"

#include <numbers>
#include <numeric>

#include "core/ops/engine/distribution.h"
#include "core/ops/engine/grids.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/objects/points.h"
#include "core/ops/spots/response.h"

namespace voxkiln {
namespace {

/// In a stack of so many voxels, noise passes 6 sigmas once in hundreds of stacks. Larger ones need more.
constexpr double kUsualVoxels = 1e6;
constexpr double kRingInSigmas = 3;   // there a spot's own response has ended
constexpr double kDepthInSigmas = 5;  // the same along z, where spots are longer

/// Of about 256 voxels, which tell the noise to 9%.
Index3 noiseCell(const std::vector<Axis>& axes, const Index3& size) {
    Index3 cell{std::min<std::int64_t>(4, size[kZ]), std::min<std::int64_t>(4, size[kY]),
                std::min<std::int64_t>(4, size[kX])};
    for (const Axis axis : axes) {
        cell[axis] = 1;
    }
    const std::int64_t side = std::llround(std::sqrt(256 / static_cast<double>(product(cell))));
    for (const Axis axis : axes) {
        cell[axis] = side;
    }
    return cell;
}

/// The sums of narrow times narrow, narrow times wide and wide times wide, once the edge has folded the
/// weights.
std::array<double, 3> productsOfWeights(double sigma, std::int64_t place, std::int64_t length) {
    std::map<std::int64_t, std::array<double, 2>> folded;
    for (const std::size_t bell : {0, 1}) {
        const std::vector<float> weights =
            gaussianWeights(bell == 0 ? sigma : kWiderSigma * sigma, kSpotTruncate);
        for (std::int64_t tap = 0; tap < std::ssize(weights); ++tap) {
            folded[borderIndex(place + tap - std::ssize(weights) / 2, length, BorderMode::Reflect)][bell] +=
                weights[tap];
        }
    }
    std::array<double, 3> sums{};
    for (const auto& [index, pair] : folded) {
        sums = {sums[0] + pair[0] * pair[0], sums[1] + pair[0] * pair[1], sums[2] + pair[1] * pair[1]};
    }
    return sums;
}

double medianOr(double ifEmpty, std::vector<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.empty() ? ifEmpty : *middle;
}

}  // namespace

SpotNoise::SpotNoise(const Sweep& sweep, const VolumeInfo& stack, const Vector3& sigma, double signalToNoise)
    : stack_(stack),
      sigma_(sigma),
      grid_(sweep, stack.shape.space, !isInteger(stack.dtype) || !stack.recorded.isAll()),
      axes_(planeAxes({}, stack.shape.space)),
      cell_(noiseCell(axes_, stack.shape.space)),
      cells_(grid_.coarser(cell_)) {
    const Index3& size = stack.shape.space;
    std::array<double, 2> centres{1, 1};
    for (const Axis axis : kAxes) {
        const std::vector<float> wide = gaussianWeights(kWiderSigma * sigma[axis], kSpotTruncate);
        for (std::int64_t place = 0; place <= std::min(std::ssize(wide), size[axis] - 1) / 2; ++place) {
            products_[axis].push_back(productsOfWeights(sigma[axis], place, size[axis]));
        }
        centres = {centres[0] * std::ranges::max(gaussianWeights(sigma[axis], kSpotTruncate)),
                   centres[1] * std::ranges::max(wide)};
    }
    centreWeight_ = centres[0] - centres[1];
    middleSpread_ = spreadAt({size[kZ] / 2, size[kY] / 2, size[kX] / 2});
    sigmas_ = std::sqrt(signalToNoise * signalToNoise +
                        2 * std::log(std::max(1.0, static_cast<double>(product(size)) / kUsualVoxels)));
    const Store& voxels = sweep.inputs.front();
    const auto [lowest, highest] =
        finiteRange(sweep.context, voxels.dtype(), grid_.sweep().scan(voxels)).value_or(std::pair(0.0, 0.0));
    measureCells(voxels, highest > lowest ? std::exp2(-std::round(std::log2(highest - lowest))) : 1);
    measureSample(voxels);
}

// `scale` keeps fourth powers within float32.
void SpotNoise::measureCells(const Store& voxels, double scale) {
    constexpr Vector3 kPooling{0.7, 0.7, 0.7};  // about 15 cells, which tell the noise to 2%
    const auto meansOf = [&](std::string_view power) {
        Composition steps({stack_}, BorderMode::Reflect);
        steps.formula(power, {steps.separable(steps.gapsAsNan(0), roughnessFilter(axes_, false))},
                      std::array<double, 4>{scale});
        return grid_.blockMeans(steps.task(), {voxels}, cell_);
    };
    const Store own = meansOf("(a * p) * (a * p)");
    const Store second = cells_.blurred(own, kPooling);
    const Store fourth = cells_.blurred(meansOf("(a * p) * (a * p) * (a * p) * (a * p)"), kPooling);
    pooledNoise_ = cells_.formula("sqrt(a) / p", {second}, {scale});
    // The bright side of an edge must not borrow the calm of the dark side.
    noise_ = cells_.formula("sqrt(where(a > b, a, b)) / p", {own, second}, {scale});
    const auto percentilesOf = [this](const Store& store) {
        return percentiles(cells_.sweep().context, DType::Float32, cells_.sweep().scan(store), {0, 50});
    };
    const std::vector<double> noise = percentilesOf(noise_);
    lowestNoise_ = std::fmax(noise[0], 0);
    typicalNoise_ = std::fmax(noise[1], 0);
    photon_ = 2 *
              std::sqrt(std::fmax(
                  percentilesOf(cells_.formula("where(a == 0, 0, b / a - 3 * a)", {second, fourth}))[1], 0)) /
              scale;
}

void SpotNoise::measureSample(const Store& voxels) {
    constexpr std::int64_t kSampleSize = 1 << 16;
    constexpr double kMedianOfNormal = 0.6745;
    constexpr double kLeastOfHighest =
        1e-3;  // for a stack without noise, where rounding alone would make spots
    const Sweep& sweep = grid_.sweep();
    // No multiple of a row's length, so that it meets every column.
    std::int64_t stride = divideRoundingUp(sweep.box.voxels(), kSampleSize);
    while (std::gcd(stride, sweep.box[kY].size() * sweep.box[kX].size()) > 1) {
        ++stride;
    }
    const TiledTask response = spotResponse(stack_, sigma_);
    Composition steps({stack_}, BorderMode::Reflect);
    steps.separable(steps.gapsAsNan(0), roughnessFilter(axes_, true));
    const TiledTask broad = steps.task();
    std::array<std::vector<double>, 2> ratios;
    std::int64_t next = 0;
    const auto needs = [&](const Box3& piece) {
        Scratch arrays = scratchOnStores(response, {voxels}, piece);
        arrays.insert(arrays.end(), 3, piece.voxels() * sizeof(float));
        return arrays;
    };
    for (const Box3& piece : sweep.pieces(sweep.box, needs)) {
        std::vector<Index3> sample;
        std::vector<Index3> homes;
        for (; piece.contains(Box3::at(voxelAt(next, sweep.box), {1, 1, 1})); next += stride) {
            homes.push_back(cellOf(sample.emplace_back(voxelAt(next, sweep.box))));
        }
        const Box3 cells = blocksOver(piece, cell_);
        const std::vector<double> noise =
            voxelsAt(sweep.context, pooledNoise_.load(sweep.context, cells), offsetsIn(cells, homes));
        for (const std::size_t which : {0, 1}) {
            const DeviceArray made = runOnStores(sweep, which == 0 ? response : broad, {voxels}, piece);
            if (which == 0) {
                floor_ =
                    std::max(floor_, kLeastOfHighest * finiteRange(sweep.context, made.dtype, scanOf(made))
                                                           .value_or(std::pair(0.0, 0.0))
                                                           .second);
            }
            const std::vector<double> values = voxelsAt(sweep.context, made, offsetsIn(piece, sample));
            for (std::size_t index = 0; index < values.size(); ++index) {
                if (const double ratio = std::abs(values[index]) / noise[index] / kMedianOfNormal;
                    std::isfinite(ratio)) {
                    ratios[which].push_back(ratio);
                }
            }
        }
        sweep.advanceBy(piece);
    }
    // Dense spots raise the first measure too, but hardly the second.
    sharing_ =
        std::max(1.0, std::min(std::pow(medianOr(1, ratios[1]), 2), medianOr(0, ratios[0]) / middleSpread_));
}

Index3 SpotNoise::cellOf(Index3 voxel) const {
    std::ranges::transform(voxel, cell_, voxel.begin(), std::divides());
    return voxel;
}

double SpotNoise::spreadAt(const Index3& voxel) const {
    Products all{1, 1, 1};
    for (const Axis axis : kAxes) {
        const std::int64_t fromFace = std::min(
            {voxel[axis], stack_.shape.space[axis] - 1 - voxel[axis], std::ssize(products_[axis]) - 1});
        std::ranges::transform(all, products_[axis][fromFace], all.begin(), std::multiplies());
    }
    return std::sqrt(std::max(all[0] - 2 * all[1] + all[2], 0.0));
}

// The tail of a Gaussian, and Cornish and Fisher's term for the skew of few photons.
double SpotNoise::limitAt(double noise, double spread) const {
    const double skew = sigmas_ * sigmas_ / 12 * photon_ * centreWeight_ *
                        (spread > 0 ? std::pow(spread / middleSpread_, 2) : 0);
    return sharing_ * (sigmas_ * noise * spread + skew);
}

Index3 SpotNoise::reach(const Vector3& sigma) {
    Index3 voxels{};
    std::ranges::transform(sigma, voxels.begin(),
                           [](double each) { return std::llround(std::max(2.0, kRingInSigmas * each)); });
    voxels[kZ] = std::llround(std::max(4.0, kDepthInSigmas * sigma[kZ]));
    return voxels;
}

// The corner of a cell is a ridge along z, on which noise needs less to pass.
std::vector<double> SpotNoise::responseAboveAndBelow(const std::vector<std::pair<Spot, double>>& peaks,
                                                     const Patch& response) const {
    const std::int64_t away = reach(sigma_)[kZ];
    const std::int64_t depth = stack_.shape.space[kZ];
    std::vector<double> lower(peaks.size());
    if (depth <= 2 * away) {
        return lower;
    }
    std::vector<Index3> voxels;
    for (const auto& [peak, limit] : peaks) {
        const auto [z, y, x] = peak.voxel;
        voxels.insert(voxels.end(), {{z >= away ? z - away : z + away, y, x},
                                     {z + away < depth ? z + away : z - away, y, x}});
    }
    const std::vector<double> values =
        voxelsAt(grid_.sweep().context, response.array, offsetsIn(response.box, voxels));
    for (std::size_t index = 0; index < peaks.size(); ++index) {
        lower[index] = std::fmin(values[2 * index], values[2 * index + 1]);
    }
    return lower;
}

// A spot falls away along every line of its plane, on one side at least. The shoulder of an edge does not.
std::vector<Spot> SpotNoise::standingOut(std::vector<Spot> peaks, const Patch& response,
                                         const Box3& piece) const {
    constexpr int kLines = 8;
    constexpr double kMostOnRing = 0.3;  // of its strength; a spot has about 0 there, and an edge over a half
    Context& context = grid_.sweep().context;
    std::vector<Index3> homes;
    std::ranges::transform(peaks, std::back_inserter(homes),
                           [this](const Spot& peak) { return cellOf(peak.voxel); });
    const Box3 cells = blocksOver(piece, cell_);
    const std::vector<double> noise = voxelsAt(context, noise_.load(context, cells), offsetsIn(cells, homes));
    std::vector<std::pair<Spot, double>> strong;
    std::vector<Index3> rings;
    for (std::size_t index = 0; index < peaks.size(); ++index) {
        const Spot& peak = peaks[index];
        if (const double limit = limitAt(noise[index], spreadAt(peak.voxel)); peak.strength > limit) {
            strong.emplace_back(peak, limit);
            for (int point = 0; point < 2 * kLines; ++point) {
                const double angle = std::numbers::pi * point / kLines;
                Index3& at = rings.emplace_back(peak.voxel);
                for (const Axis axis : axes_) {
                    const double away = std::max(2.0, kRingInSigmas * sigma_[axis]) *
                                        (axis == axes_.front() ? std::cos(angle) : std::sin(angle));
                    at[axis] = std::clamp<std::int64_t>(at[axis] + std::llround(away), 0,
                                                        stack_.shape.space[axis] - 1);
                }
            }
        }
    }
    const std::vector<double> beyond = responseAboveAndBelow(strong, response);
    const std::vector<double> around = voxelsAt(context, response.array, offsetsIn(response.box, rings));
    peaks.clear();
    for (std::size_t index = 0; index < strong.size(); ++index) {
        const auto& [peak, limit] = strong[index];
        const std::span ring = std::span(around).subspan(index * 2 * kLines, std::size_t{2} * kLines);
        double base = 0;
        for (std::size_t line = 0; line < (axes_.size() > 1 ? kLines : 1); ++line) {
            base = std::fmax(base, std::fmin(ring[line], ring[line + kLines]));
        }
        if (peak.strength - std::fmax(base, beyond[index]) > limit && base < kMostOnRing * peak.strength) {
            peaks.push_back(peak);
        }
    }
    return peaks;
}

}  // namespace voxkiln
