#include "core/ops/align/match.h"

#include <cmath>
#include <numbers>

#include "core/ops/align/correlation.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

constexpr std::size_t kPeaksToCheck = 5;
constexpr double kLowestPeakToCheck = 0.35;  // of the highest
constexpr int kTurnsToTry = 48;
constexpr std::int64_t kMostVoxelsToSearchAgain = 1 << 19;
/// Two fits that differ by fewer voxels are the same.
constexpr double kSameFit = 2;
/// Both in voxels.
constexpr double kPreciseFit = 0.02;
constexpr double kWidthOfPattern = 3;

Placement turnAboutZ(const PyramidLevel& level, double angle) {
    const Placement toMiddle = translation(level.placement.apply(middleOf(level.voxels.size)));
    Placement turn;
    turn.rows[kY] = {0, std::cos(angle), -std::sin(angle), 0};
    turn.rows[kX] = {0, std::sin(angle), std::cos(angle), 0};
    return toMiddle.after(turn).after(toMiddle.inverse());
}

std::vector<Candidate> candidatesOf(Context& context, const PyramidLevel& fixed, const PyramidLevel& moving,
                                    const MatchSearch& search, const FitRules& rules) {
    std::vector<Candidate> all =
        correlationPeaks(context, fixed, moving, search.guess, search.reach, rules, kPeaksToCheck);
    for (int turn = 1; search.triesTurns && turn < kTurnsToTry; ++turn) {
        const Placement turned =
            search.guess.after(turnAboutZ(fixed, 2 * std::numbers::pi * turn / kTurnsToTry));
        std::ranges::move(correlationPeaks(context, fixed, moving, turned, search.reach, rules, 1),
                          std::back_inserter(all));
    }
    std::ranges::stable_sort(all, std::greater(), &Candidate::height);
    const auto low = std::ranges::find_if(
        all, [&](const Candidate& each) { return each.height < kLowestPeakToCheck * all.front().height; });
    all.resize(
        std::min<std::size_t>(low - all.begin(), search.triesTurns ? 3 * kPeaksToCheck : kPeaksToCheck));
    return all;
}

/// The second test is for a specimen whose outline fits in several ways, and whose inside fits in one.
bool beats(const Fit& best, const Fit& rival) {
    return best.support >= 1.5 * rival.support || 1.02 - best.correlation < 0.6 * (1.02 - rival.correlation);
}

std::optional<Fit> soleBestFit(Context& context, const PyramidLevel& fixed, const PyramidLevel& moving,
                               const MatchSearch& search, const FitRules& rules) {
    std::vector<Fit> fits;
    for (const Candidate& candidate : candidatesOf(context, fixed, moving, search, rules)) {
        fits.push_back(refineFit(context, fixed, moving, candidate.toMoving, rules));
    }
    const auto best = std::ranges::max_element(fits, {}, &Fit::support);
    const bool standsAlone =
        best != fits.end() && best->support > 0 && std::ranges::all_of(fits, [&](const Fit& other) {
            return distanceInPlane(fixed, best->toMoving, other.toMoving) < kSameFit || beats(*best, other);
        });
    return standsAlone ? std::optional(*best) : std::nullopt;
}

/// Searches at one level, and follows the fit to finer ones for as long as they have something to add.
std::optional<Match> matchFrom(std::size_t level, Context& context, const Pyramid& fixed,
                               const Pyramid& moving, const MatchSearch& search, const FitRules& rules) {
    const std::optional<Fit> first = soleBestFit(context, fixed[level], moving[level], search, rules);
    if (!first) {
        return {};
    }
    Fit fit = *first;
    const auto errorOf = [](const Fit& of) { return std::hypot(of.error[kY], of.error[kX]); };
    for (; level > 0; --level) {
        const Fit finer = refineFit(context, fixed[level - 1], moving[level - 1], fit.toMoving, rules);
        const double voxel = fixed[level - 1].placement.steps()[kX];
        if (!finer.isConvincing ||
            (fit.isConvincing && errorOf(finer) > std::max(1.5 * errorOf(fit), 0.1 * voxel))) {
            break;
        }
        fit = finer;
    }
    if (!fit.isConvincing) {
        return {};
    }
    // Centring the columns costs much of a thin specimen. Once the camera's pattern has moved off itself, it
    // is mere noise, and may cost less.
    if (rules.centresColumns && errorOf(fit) > kPreciseFit * fixed.front().placement.steps()[kX] &&
        distanceInPlane(fixed[level], fit.toMoving, {}) > kWidthOfPattern) {
        const Fit inPlane =
            refineFit(context, fixed[level], moving[level], fit.toMoving, {rules.motion, true});
        if (inPlane.isConvincing && inPlane.correlation > fit.correlation) {
            fit.toMoving = inPlane.toMoving;
            fit.error = {fit.error[kZ], inPlane.error[kY], inPlane.error[kX]};
        }
    }
    return Match{fit.toMoving, first->correlation, fit.error};
}

}  // namespace

std::optional<Match> findMatch(Context& context, const Pyramid& fixed, const Pyramid& moving,
                               const Scales& scales, const MatchSearch& search) {
    // Small objects in noise, or a narrow overlap, vanish from the coarsest level.
    std::vector<std::size_t> levels{fixed.size() - 1};
    for (std::size_t level = 0; level + 1 < fixed.size() && levels.size() == 1; ++level) {
        if (std::max(product(fixed[level].voxels.size), product(moving[level].voxels.size)) <=
            kMostVoxelsToSearchAgain) {
            levels.push_back(level);
        }
    }
    for (const std::size_t level : levels) {
        if (auto match = matchFrom(level, context, fixed, moving, search,
                                   {search.motion, scales.isFlat, !scales.isFlat, search.keepsPlanes})) {
            return match;
        }
    }
    if (scales.isFlat) {
        return {};
    }
    // A specimen that is the same in every plane can be told from the camera's pattern only if it has moved.
    auto match = matchFrom(levels.front(), context, fixed, moving, search,
                           {search.motion, false, false, search.keepsPlanes});
    return match && distanceInPlane(fixed.front(), match->toMoving, {}) > kSameFit ? match : std::nullopt;
}

Vector3 reachWithin(const VolumeInfo& stack, double share) {
    const Vector3 steps = stack.placement.steps();
    return Placement::scaling({share * steps[kZ], share * steps[kY], share * steps[kX]})
        .apply(toVector(stack.shape.space));
}

}  // namespace voxkiln
