#include "core/ops/segment/threshold_methods.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/keys.h"

namespace voxkiln {
namespace {

struct VoxelClass {
    double count = 0;
    double sum = 0;
};

/// Every value in an interval, with what lies above each.
class ValueLadder {
public:
    ValueLadder(const Histogram& exact, const VoxelClass& beyond) : above_{beyond} {
        for (std::size_t bin = exact.counts.size(); bin-- > 0;) {
            if (const auto count = static_cast<double>(exact.counts[bin]); count > 0) {
                falling_.push_back(exact.values[bin]);
                above_.push_back(
                    {above_.back().count + count, above_.back().sum + count * exact.values[bin]});
            }
        }
    }

    VoxelClass above(double limit) const {
        return above_[std::ranges::lower_bound(falling_, limit, std::greater()) - falling_.begin()];
    }

    double smallestGap() const {
        double gap = HUGE_VAL;
        for (std::size_t index = 1; index < falling_.size(); ++index) {
            gap = std::min(gap, falling_[index - 1] - falling_[index]);
        }
        return gap;
    }

private:
    std::vector<double> falling_;
    std::vector<VoxelClass> above_;
};

double iterateLi(const VoxelClass& all, double lowest, double tolerance,
                 const std::function<VoxelClass(double)>& above) {
    constexpr int kMostRounds = 10000;
    double limit = all.sum / all.count;
    for (int round = 0; round < kMostRounds; ++round) {
        const VoxelClass bright = above(limit);
        if (bright.count == 0 || bright.count == all.count) {
            break;
        }
        const double high = bright.sum / bright.count - lowest;
        const double low = std::max((all.sum - bright.sum) / (all.count - bright.count) - lowest, 0.0);
        const double before = limit;
        limit = lowest + (low > 0 ? (high - low) / std::log(high / low) : 0);
        if (std::abs(limit - before) <= tolerance) {
            break;
        }
    }
    return limit;
}

/// The finite voxels above `limit`, as float32. The others are NaN.
Scan floatsAbove(Context& context, const Scan& scan, double limit) {
    return [&context, &scan, limit](const auto& visit) {
        const Formula formula = voxelFormula("where(a > p and a - a == 0, a, q)", true);
        scan([&](const DeviceArray& array) {
            visit(applyFormula(context, formula, {{{array, array.box()}}, array.box(), {limit, std::nan("")}},
                               {.dtype = DType::Float32}));
        });
    };
}

/// Counts each float32 near a limit, so that most rounds of the iteration need no scan.
class FloatLadders {
public:
    FloatLadders(Context& context, const Scan& scan, const Summary& all)
        : context_(context), scan_(scan), all_(all) {}

    const ValueLadder& around(double limit) {
        if (ladder_ && limit >= covered_.first && limit <= covered_.second) {
            return *ladder_;
        }
        constexpr std::uint64_t kReach = kMostIntegerBins / 2;
        const auto key = [](double value) { return keyOf(value, DType::Float32); };
        const std::uint64_t first = std::max(key(limit) - kReach, key(all_.minimum));
        const std::uint64_t last = std::min(key(limit) + kReach, key(all_.maximum));
        Histogram near{std::vector<std::uint64_t>(last - first + 1)};
        floatsAbove(context_, scan_, -HUGE_VAL)(
            [&](const DeviceArray& array) { countInto(context_, array, {first}, near.counts); });
        for (std::uint64_t each = first; each <= last; ++each) {
            near.values.push_back(valueOfKey(each, DType::Float32));
        }
        covered_ = {near.values.front(), near.values.back()};
        const Summary beyond =
            summarise(context_, DType::Float32, floatsAbove(context_, scan_, covered_.second));
        return ladder_.emplace(near, beyond.count > 0
                                         ? VoxelClass{static_cast<double>(beyond.count), beyond.sum}
                                         : VoxelClass{});
    }

private:
    Context& context_;
    const Scan& scan_;
    Summary all_;
    std::pair<double, double> covered_;
    std::optional<ValueLadder> ladder_;
};

/// No less than the smallest gap between two values, and close to it if that is wide.
double gapBetweenBins(const EvenHistogram& even) {
    const Histogram filled{even.counts, even.edges};
    return ValueLadder(filled, {}).smallestGap() + even.edges[1] - even.edges[0];
}

double liOfFloats(Context& context, const Scan& scan) {
    const Scan finite = floatsAbove(context, scan, -HUGE_VAL);
    const Summary all = summarise(context, DType::Float32, finite);
    if (all.count == 0) {
        return std::nan("");
    }
    if (all.minimum == all.maximum) {
        return all.maximum;
    }
    FloatLadders ladders(context, scan, all);
    // scikit-image stops at half the smallest gap, which matters for floats that hold whole numbers.
    const double gap = std::min(ladders.around(all.mean).smallestGap(),
                                gapBetweenBins(evenHistogram(context, DType::Float32, finite, 1 << 16)));
    return iterateLi({static_cast<double>(all.count), all.sum}, all.minimum, gap / 2,
                     [&](double limit) { return ladders.around(limit).above(limit); });
}

}  // namespace

double yenThreshold(const Histogram& histogram) {
    if (histogram.values.empty()) {
        return std::nan("");
    }
    const std::vector<double> counts(histogram.counts.begin(), histogram.counts.end());
    std::vector<double> squaresFrom(counts.size() + 1);
    for (std::size_t bin = counts.size(); bin-- > 0;) {
        squaresFrom[bin] = squaresFrom[bin + 1] + counts[bin] * counts[bin];
    }
    const double all = std::accumulate(counts.begin(), counts.end(), 0.0);
    double below = 0;
    double squaresBelow = 0;
    double highest = 0;
    std::size_t best = 0;
    for (std::size_t bin = 0; bin + 1 < counts.size(); ++bin) {
        below += counts[bin];
        squaresBelow += counts[bin] * counts[bin];
        const double criterion = std::pow(below * (all - below), 2) / (squaresBelow * squaresFrom[bin + 1]);
        if (criterion > highest) {
            highest = criterion;
            best = bin;
        }
    }
    return histogram.values[best];
}

double triangleThreshold(const Histogram& histogram) {
    if (histogram.values.empty()) {
        return std::nan("");
    }
    const std::vector<std::uint64_t>& counts = histogram.counts;
    const std::int64_t peak = std::ranges::max_element(counts) - counts.begin();
    const std::int64_t first =
        std::ranges::find_if(counts, [](std::uint64_t count) { return count > 0; }) - counts.begin();
    const std::int64_t last = std::ssize(counts) - 1;
    // The line leads from the end of the longer tail to the peak.
    const std::int64_t end = peak - first < last - peak ? last : first;
    const std::int64_t width = std::abs(peak - end);
    double deepest = -HUGE_VAL;
    std::int64_t best = peak;
    for (std::int64_t along = 0; along < width; ++along) {
        const std::int64_t bin = end > peak ? end - along : end + along;
        const double depth = static_cast<double>(counts[peak]) * static_cast<double>(along) -
                             static_cast<double>(width) * static_cast<double>(counts[bin]);
        if (depth > deepest) {
            deepest = depth;
            best = bin;
        }
    }
    return histogram.values[best];
}

double liThreshold(Context& context, DType dtype, const Scan& scan) {
    if (isInteger(dtype)) {
        const Histogram counted = histogram(context, dtype, scan);
        if (counted.values.empty()) {
            return std::nan("");
        }
        if (counted.values.back() - counted.values.front() < static_cast<double>(counted.values.size())) {
            const ValueLadder ladder(counted, {});
            return iterateLi(ladder.above(-HUGE_VAL), counted.values.front(), 0.5,
                             [&](double limit) { return ladder.above(limit); });
        }
    }
    const double limit = liOfFloats(context, scan);
    if (dtype == DType::Float32 || std::isnan(limit)) {
        return limit;
    }
    // Rounding to float32 must not lift the darkest voxels above the threshold.
    return std::max(limit, finiteRange(context, dtype, scan).value_or(std::pair(limit, limit)).first);
}

}  // namespace voxkiln
