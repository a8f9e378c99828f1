#include "core/ops/engine/distribution.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/ops/engine/keys.h"

namespace voxkiln {
namespace {

constexpr int kFloatBins = 256;
constexpr int kDigitBits = 16;

using Counts = std::vector<std::uint64_t>;

Counts countAll(Context& context, const Scan& scan, const KeyBins& bins, std::size_t binCount) {
    Counts counts(binCount);
    scan([&](const DeviceArray& array) { countInto(context, array, bins, counts); });
    return counts;
}

double roundedTo(DType dtype, double value) {
    return dtype == DType::Float32 ? static_cast<float>(value) : value;
}

EvenHistogram histogramBetween(Context& context, DType dtype, const Scan& scan, double low, double high,
                               std::int64_t bins) {
    EvenHistogram result;
    KeyBins keys;
    // NumPy's own arithmetic, so that a voxel on an edge falls on the same side. Halves cannot overflow.
    const double halfStep = (high / 2 - low / 2) / static_cast<double>(bins);
    for (std::int64_t bin = 0; bin < bins; ++bin) {
        const double edge = roundedTo(dtype, 2 * (static_cast<double>(bin) * halfStep + low / 2));
        result.edges.push_back(edge);
        // Zero has two keys, and both belong to the bin that starts there.
        const double first = isInteger(dtype) ? std::max(std::ceil(edge), lowestValue(dtype))
                             : edge == 0      ? -0.0
                                              : edge;
        keys.edges.push_back(keyOf(first, dtype));
    }
    result.edges.push_back(high);
    result.counts = countAll(context, scan, keys, bins);
    return result;
}

Histogram integerHistogram(Context& context, DType dtype, const Scan& scan, double low, double high) {
    KeyBins bins{.lowest = keyOf(low, dtype)};
    const std::uint64_t span = keyOf(high, dtype) - bins.lowest;
    while (span >> bins.shift >= kMostIntegerBins) {
        ++bins.shift;
    }
    const Counts counts = countAll(context, scan, bins, (span >> bins.shift) + 1);
    const auto isUsed = [](std::uint64_t count) { return count > 0; };
    const auto end = counts.rend() - std::find_if(counts.rbegin(), counts.rend(), isUsed);
    Histogram result;
    for (auto bin = std::ranges::find_if(counts, isUsed) - counts.begin(); bin < end; ++bin) {
        result.counts.push_back(counts[bin]);
        result.values.push_back(
            std::min(low + std::ldexp(static_cast<double>(bin + 1), bins.shift) - 1, high));
    }
    return result;
}

/// A voxel that is being found by its rank, from the highest digit of its key down.
struct Sought {
    std::uint64_t rank = 0;  ///< among the voxels whose keys start as `key` does
    std::uint64_t key = 0;

    void takeDigit(const Counts& counts, int shift) {
        std::uint64_t digit = 0;
        for (; digit + 1 < counts.size() && rank >= counts[digit]; ++digit) {
            rank -= counts[digit];
        }
        key += digit << shift;
    }
};

}  // namespace

EvenHistogram evenHistogram(Context& context, DType dtype, const Scan& scan, std::int64_t bins) {
    const auto range = finiteRange(context, dtype, scan);
    if (!range) {
        return {};
    }
    const double margin = range->first == range->second ? 0.5 : 0;
    return histogramBetween(context, dtype, scan, range->first - margin, range->second + margin, bins);
}

Histogram histogram(Context& context, DType dtype, const Scan& scan) {
    if (byteSize(dtype) <= 2) {
        return integerHistogram(context, dtype, scan, lowestValue(dtype), highestValue(dtype));
    }
    const auto range = finiteRange(context, dtype, scan);
    if (!range) {
        return {};
    }
    if (isInteger(dtype)) {
        return integerHistogram(context, dtype, scan, range->first, range->second);
    }
    const EvenHistogram even =
        histogramBetween(context, dtype, scan, range->first, range->second, kFloatBins);
    Histogram result{even.counts};
    for (int bin = 0; bin < kFloatBins; ++bin) {
        result.values.push_back(roundedTo(dtype, std::midpoint(even.edges[bin], even.edges[bin + 1])));
    }
    return result;
}

std::vector<double> percentiles(Context& context, DType dtype, const Scan& scan,
                                const std::vector<double>& percents) {
    int shift = std::max(static_cast<int>(8 * byteSize(dtype)) - kDigitBits, 0);
    const Counts leading = countAll(context, scan, {.shift = shift}, 1 << kDigitBits);
    const std::uint64_t count = std::accumulate(leading.begin(), leading.end(), std::uint64_t{0});
    std::vector<double> results(percents.size(), std::nan(""));
    if (count == 0) {
        return results;
    }
    const auto position = [&](double percent) { return percent / 100 * static_cast<double>(count - 1); };
    std::vector<Sought> sought;
    for (const double percent : percents) {
        for (const double rank : {std::floor(position(percent)), std::ceil(position(percent))}) {
            sought.push_back({static_cast<std::uint64_t>(rank)});
            sought.back().takeDigit(leading, shift);
        }
    }
    while (shift > 0) {
        shift -= kDigitBits;
        std::map<std::uint64_t, Counts> byStart;
        for (const Sought& voxel : sought) {
            byStart[voxel.key].resize(leading.size());
        }
        scan([&](const DeviceArray& array) {
            for (auto& [start, counts] : byStart) {
                countInto(context, array, {start, shift}, counts);
            }
        });
        for (Sought& voxel : sought) {
            voxel.takeDigit(byStart[voxel.key], shift);
        }
    }
    for (std::size_t i = 0; i < percents.size(); ++i) {
        results[i] = std::lerp(valueOfKey(sought[2 * i].key, dtype), valueOfKey(sought[2 * i + 1].key, dtype),
                               position(percents[i]) - std::floor(position(percents[i])));
    }
    return results;
}

}  // namespace voxkiln
