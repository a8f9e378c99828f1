#include "core/ops/align/fit.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/ops/align/detail.h"
#include "core/ops/align/moments.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

using enum BlockMoments::Moment;
using FitVector = std::vector<double>;

/// The displacement of each voxel that one unit of each parameter brings. The shifts come first.
std::vector<Placement> waysToMove(const PyramidLevel& level, const FitRules& rules) {
    const std::span<const Axis> axes = std::span(kAxes).subspan(rules.isFlat ? 1 : 0);
    const Vector3 middle = middleOf(level.voxels.size);
    const Vector3 steps = level.placement.steps();
    const Placement still = Placement::scaling({0, 0, 0});
    std::vector<Placement> ways;
    for (const Axis axis : axes) {
        ways.emplace_back(still).rows[axis][3] = 1;
    }
    const auto add = [&](Placement& way, Axis row, Axis column, double slope) {
        way.rows[row][column] = slope;
        way.rows[row][3] = -slope * middle[column];
    };
    const std::span<const Axis> turning = axes.last(rules.keepsPlanes ? 2 : axes.size());
    for (const Axis row : turning) {
        for (const Axis column : turning) {
            if (rules.motion == Motion::Affine) {
                add(ways.emplace_back(still), row, column, 1 / (middle[column] + 1));
            } else if (rules.motion == Motion::Rigid && row < column) {
                const double angle = 1 / ((middle[column] + 1) * steps[column] / steps[row] +
                                          (middle[row] + 1) * steps[row] / steps[column]);
                Placement& turn = ways.emplace_back(still);
                add(turn, row, column, angle * steps[column] / steps[row]);
                add(turn, column, row, -angle * steps[row] / steps[column]);
            }
        }
    }
    return ways;
}

/// By Cayley's formula, which keeps a turn exactly rigid.
Placement movementBy(const std::vector<Placement>& ways, const FitVector& amounts) {
    Placement forth;
    Placement back;
    for (std::size_t way = 0; way < ways.size(); ++way) {
        for (const Axis row : kAxes) {
            for (std::size_t column = 0; column < 4; ++column) {
                forth.rows[row][column] += amounts[way] * ways[way].rows[row][column] / 2;
                back.rows[row][column] -= amounts[way] * ways[way].rows[row][column] / 2;
            }
        }
    }
    return back.inverse().after(forth);
}

double fitDot(std::span<const double> a, std::span<const double> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Of a symmetric matrix. The row and column of a parameter that the voxels do not decide are 0.
std::vector<FitVector> inverseWhereDecided(std::vector<FitVector> matrix) {
    const std::size_t count = matrix.size();
    double largest = 0;
    for (std::size_t index = 0; index < count; ++index) {
        largest = std::max(largest, matrix[index][index]);
    }
    for (std::size_t pivot = 0; pivot < count; ++pivot) {
        const double scale = matrix[pivot][pivot] > 1e-5 * largest ? 1 / matrix[pivot][pivot] : 0;
        matrix[pivot][pivot] = 1;
        std::ranges::for_each(matrix[pivot], [&](double& term) { term *= scale; });
        for (std::size_t row = 0; row < count; ++row) {
            const double factor = row == pivot ? 0 : std::exchange(matrix[row][pivot], 0);
            for (std::size_t column = 0; column < count; ++column) {
                matrix[row][column] -= factor * matrix[pivot][column];
            }
        }
    }
    return matrix;
}

/// What the blocks say of one map.
class Agreement {
public:
    explicit Agreement(std::vector<BlockMoments> blocks) : blocks_(std::move(blocks)) {
        for (const BlockMoments& block : blocks_) {
            std::ranges::transform(total_, block.sums, total_.begin(), std::plus());
        }
    }

    bool hasSignal() const {
        const double energy = total_[kFixedSquared] * total_[kMovingSquared];
        return energy > 0 && std::isfinite(energy) && total_[kFixedSquared] > 0;
    }
    double correlation() const {
        return total_[kProduct] / std::sqrt(total_[kFixedSquared] * total_[kMovingSquared]);
    }
    double voxels() const { return total_[kCount]; }

    /// The support, and how many times larger it is than chance would make it.
    std::pair<double, double> support() const {
        double sum = 0;
        double squares = 0;
        for (const BlockMoments& block : blocks_) {
            const double share = supportOf(block);
            sum += share;
            squares += share * share;
        }
        return {sum, squares > 0 ? sum / std::sqrt(squares) : 0};
    }

    /// How far to go in each way, and the standard errors of that.
    std::pair<FitVector, FitVector> step(const std::vector<Placement>& ways) const {
        double gain = std::sqrt(total_[kMovingSquared] / total_[kFixedSquared]);
        const double energy = usualEnergy();
        FitVector weights = weightsFor(gain, energy);
        gain = std::sqrt(weighted(weights, kMovingSquared) / weighted(weights, kFixedSquared));
        weights = weightsFor(gain, energy);

        // The slopes of the fixed stack are matched with those of the moving one, so that neither's noise
        // counts.
        std::vector<FitVector> curvature(ways.size(), FitVector(ways.size()));
        std::vector<FitVector> pulls(blocks_.size(), FitVector(ways.size()));
        std::vector<Vector3> moved(ways.size());
        for (std::size_t index = 0; index < blocks_.size(); ++index) {
            const auto& sums = blocks_[index].sums;
            std::ranges::transform(ways, moved.begin(),
                                   [&](const Placement& way) { return way.apply(blocks_[index].centre); });
            for (std::size_t way = 0; way < ways.size(); ++way) {
                Vector3 bent{};
                for (std::size_t axis = 0; axis < 3; ++axis) {
                    const std::size_t next = (axis + 1) % 3;
                    pulls[index][way] += weights[index] * moved[way][axis] *
                                         (gain * sums[kSlopeByFixed + axis] - sums[kSlopeByMoving + axis]);
                    bent[axis] += sums[kSlopeBySlope + axis] * moved[way][axis] +
                                  sums[kSlopeByNextSlope + axis] * moved[way][next];
                    bent[next] += sums[kSlopeByNextSlope + axis] * moved[way][axis];
                }
                for (std::size_t other = 0; other < ways.size(); ++other) {
                    curvature[way][other] += weights[index] * fitDot(bent, moved[other]);
                }
            }
        }
        const std::vector<FitVector> inverse = inverseWhereDecided(curvature);
        FitVector amounts(ways.size());
        FitVector errors(ways.size());
        for (std::size_t way = 0; way < ways.size(); ++way) {
            for (const FitVector& pull : pulls) {
                const double own = fitDot(inverse[way], pull);
                amounts[way] += own;
                errors[way] += own * own;
            }
            errors[way] = inverse[way][way] > 0 ? std::sqrt(errors[way]) : HUGE_VAL;
        }
        return {amounts, errors};
    }

private:
    double supportOf(const BlockMoments& block) const {
        // Rounding alone must not agree where the image is even.
        constexpr double kFloor = 1e-4;
        const auto energy = [&](std::size_t of) -> double {
            return std::max(block.sums[of], 0.0) + kFloor * total_[of] * block.sums[kCount] / voxels();
        };
        const double own = block.sums[kProduct] / std::sqrt(energy(kFixedSquared) * energy(kMovingSquared));
        return own * std::abs(own) * block.sums[kCount];
    }

    /// Of a voxel in the blocks that agree. A quarter of the support lies in brighter ones.
    double usualEnergy() const {
        std::vector<std::pair<double, double>> energies(blocks_.size());
        double all = 0;
        std::ranges::transform(blocks_, energies.begin(), [&](const BlockMoments& block) {
            const double own = std::max(supportOf(block), 0.0);
            all += own;
            return std::pair(block.sums[kMovingSquared] / block.sums[kCount], own);
        });
        std::ranges::sort(energies, std::greater());
        double brighter = 0;
        const auto usual = std::ranges::find_if(
            energies, [&](const auto& each) { return (brighter += each.second) >= all / 4; });
        return usual->first;
    }

    double weighted(const FitVector& weights, BlockMoments::Moment of) const {
        double sum = 0;
        for (std::size_t index = 0; index < blocks_.size(); ++index) {
            sum += weights[index] * blocks_[index].sums[of];
        }
        return sum;
    }

    /// Geman and McClure's, by what is left in each block when one stack is taken from the other.
    FitVector weightsFor(double gain, double energy) const {
        FitVector left(blocks_.size());
        std::ranges::transform(blocks_, left.begin(), [&](const BlockMoments& block) {
            const auto& sums = block.sums;
            return std::max(
                       sums[kMovingSquared] - 2 * gain * sums[kProduct] + gain * gain * sums[kFixedSquared],
                       0.0) /
                   sums[kCount];
        });
        FitVector sorted = left;
        const auto middle = sorted.begin() + std::ssize(sorted) / 2;
        std::ranges::nth_element(sorted, middle);
        const double usual = 8 * *middle + energy;
        std::ranges::for_each(left, [&](double& each) { each = std::pow(usual / (usual + each), 2); });
        return left;
    }

    std::vector<BlockMoments> blocks_;
    std::array<double, BlockMoments::kMoments> total_{};
};

Index3 blockOfFit(const Index3& size, Motion motion) {
    const std::int64_t side = product(size) > 1 << 18 ? 16 : 8;
    // What changes with depth needs three layers.
    const std::int64_t layers = std::max<std::int64_t>(size[kZ] / 8, motion == Motion::Translation ? 1 : 3);
    return {std::max<std::int64_t>(divideRoundingUp(size[kZ], layers), 4), side, side};
}

}  // namespace

DeviceArray seenFromFixed(Context& context, const PyramidLevel& moving, const Placement& toMoving,
                          const Placement& placement, const Index3& size) {
    const Placement matrix = snappedToVoxels(moving.placement.inverse().after(toMoving).after(placement));
    return Warp(moving.voxels.size, size, {matrix},
                {Interpolation::Linear, {BorderMode::Constant, std::nan("")}})
        .run(context, moving.voxels, {});
}

Fit refineFit(Context& context, const PyramidLevel& fixed, const PyramidLevel& moving, const Placement& guess,
              const FitRules& rules) {
    constexpr double kSettled = 0.05;  // voxels; what is left after such a step is a tenth of it
    constexpr double kStillMoving = 0.3;
    constexpr double kLargestError = 1.5;
    constexpr double kLeastSignificance = 5.5;
    constexpr double kHighCorrelation = 0.6;
    const double voxelsOfASpeckle = rules.isFlat ? 12 : 40;
    const std::vector<Placement> ways = waysToMove(fixed, rules);
    const std::size_t firstAxis = rules.isFlat ? 1 : 0;
    const int rounds = rules.motion == Motion::Translation ? 8 : 30;
    Fit fit{guess};
    for (int round = 0; round < rounds; ++round) {
        const DeviceArray seen =
            seenFromFixed(context, moving, fit.toMoving, fixed.placement, fixed.voxels.size);
        const DetailFilter detailOf(
            context, formulaOfArrays(context, "not isnan(a + b)", {fixed.voxels, seen}), rules.isFlat);
        const Agreement agreement(blockMoments(context, detailOf(fixed.voxels), detailOf(seen),
                                               blockOfFit(seen.size, rules.motion), rules.centresColumns));
        if (!agreement.hasSignal()) {
            return {guess};
        }
        auto [amounts, errors] = agreement.step(ways);
        const auto [support, significance] = agreement.support();
        fit.correlation = std::min(agreement.correlation(), 1.0);
        fit.support = support;
        // A single bead has too few blocks to be significant by their number.
        const bool beatsChance =
            significance >= kLeastSignificance ||
            (fit.correlation >= kHighCorrelation &&
             std::atanh(fit.correlation) * std::sqrt(agreement.voxels() / voxelsOfASpeckle) >=
                 kLeastSignificance);
        double longest = 0;
        bool isSure = true;
        for (std::size_t way = 0; way < ways.size(); ++way) {
            const std::size_t axis = way + firstAxis;
            if (axis < 3) {
                fit.error[axis] = errors[way] * fixed.placement.steps()[axis];
            }
            if (axis == kY || axis == kX) {
                isSure = isSure && errors[way] < kLargestError &&
                         std::abs(amounts[way]) < kStillMoving + errors[way];
            }
            // To follow what the voxels hardly decide would lead anywhere.
            amounts[way] = errors[way] < 2 * kLargestError ? std::clamp(amounts[way], -1.0, 1.0) : 0;
            longest = std::max(longest, std::abs(amounts[way]) - errors[way] / 4);
        }
        fit.isConvincing = beatsChance && isSure;
        fit.toMoving = fit.toMoving.after(fixed.placement)
                           .after(movementBy(ways, amounts))
                           .after(fixed.placement.inverse());
        if (longest < kSettled || (round > 0 && significance < 2 && fit.correlation < kHighCorrelation / 2)) {
            break;
        }
    }
    return fit;
}

double distanceInPlane(const PyramidLevel& fixed, const Placement& one, const Placement& other) {
    const Placement between =
        fixed.placement.inverse().after(one.inverse()).after(other).after(fixed.placement);
    const Vector3 size = toVector(fixed.voxels.size);
    double farthest = 0;
    forEachVoxelOf(Box3::of({1, 2, 2}), [&](const Index3& corner) {
        const Vector3 from{size[kZ] / 2, corner[kY] == 0 ? 0 : size[kY], corner[kX] == 0 ? 0 : size[kX]};
        const Vector3 to = between.apply(from);
        farthest = std::max(farthest, std::hypot(to[kY] - from[kY], to[kX] - from[kX]));
    });
    return farthest;
}

}  // namespace voxkiln
