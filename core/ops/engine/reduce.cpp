#include "core/ops/engine/reduce.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/quirks.h"
#include "core/device/transfers.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/engine/wide_integer.h"

namespace voxkiln {
namespace {

// As in kernels/reduce/summary.cl.
enum Field { kLowest, kHighest, kNans, kPlusInfinities, kMinusInfinities, kSum, kSquares = 7, kFields = 11 };
constexpr int kFixedPointBits = 62;

constexpr std::int64_t kMostIn32BitCounts = std::int64_t{1} << 31;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Totals {
    std::uint64_t lowestKey = ~std::uint64_t{0};  ///< among finite voxels, as are the sums
    std::uint64_t highestKey = 0;
    std::uint64_t voxels = 0;
    std::uint64_t nans = 0;
    std::uint64_t plusInfinities = 0;
    std::uint64_t minusInfinities = 0;
    WideInteger sum;
    WideInteger squares;

    std::uint64_t finite() const { return voxels - nans - plusInfinities - minusInfinities; }

    void add(const std::array<std::uint64_t, kFields>& part) {
        lowestKey = std::min(lowestKey, part[kLowest]);
        highestKey = std::max(highestKey, part[kHighest]);
        nans += part[kNans];
        plusInfinities += part[kPlusInfinities];
        minusInfinities += part[kMinusInfinities];
        for (int field = kSum; field < kFields; ++field) {
            (field < kSquares ? sum : squares).add(part[field], field - (field < kSquares ? kSum : kSquares));
        }
    }
};

std::int32_t voxelsPerGroup(const Context& context) {
    return cutsLoopsShort(context.device()) ? 1 << 10 : 1 << 16;
}

/// More than a group takes.
constexpr Index3 kReducedSpecimen{1, 223, 299};

void trySummarising(Context& context, const KernelSpec& kernel) {
    const Specimen in = Specimen::forKernel(context, kernel, kReducedSpecimen);
    const std::vector<double> values = in.within(in.array.box());
    const Summary found = summarise(context, in.array.dtype, scanOf(in.array));
    const auto count = static_cast<double>(values.size());
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    expectNumber(found.minimum, std::ranges::min(values));
    expectNumber(found.maximum, std::ranges::max(values));
    expectNumber(found.sum, sum);
    expectNumber(found.deviation, std::sqrt(squares / count - std::pow(sum / count, 2)), in.rounding());
}

void tryCounting(Context& context, const KernelSpec& kernel) {
    constexpr std::size_t kBins = 5000;  // more than a group counts in local memory
    const Specimen in = Specimen::forKernel(context, kernel, kReducedSpecimen);
    std::vector<std::uint64_t> keys;
    for (const double value : in.within(in.array.box())) {
        keys.push_back(keyOf(value, in.array.dtype));
    }
    const auto [lowest, highest] = std::ranges::minmax(keys);
    KeyBins bins{lowest};
    while ((highest - lowest) >> bins.shift >= kBins) {
        ++bins.shift;
    }
    std::vector<std::uint64_t> counts(((highest - lowest) >> bins.shift) + 1);
    for (std::uint64_t bin = 0; bin < counts.size() && kernel.defines.contains("BY_EDGES"); ++bin) {
        bins.edges.push_back(lowest + (bin << bins.shift));
    }
    std::vector<double> expected(counts.size());
    for (const std::uint64_t key : keys) {
        ++expected[(key - lowest) >> bins.shift];
    }
    countInto(context, in.array, bins, counts);
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
        expectNumber(static_cast<double>(counts[bin]), expected[bin]);
    }
}

void runOverChunks(Context& context, KernelSpec spec, std::int64_t count,
                   std::initializer_list<KernelArgument> arguments) {
    const std::int64_t members = context.prefersVectors() ? 1 : 256;
    spec.group = {1, 1, members};
    context.kernels().run(spec,
                          {{1, 1, divideRoundingUp(count, voxelsPerGroup(context)) * members},
                           60.0 * voxelsPerGroup(context) / static_cast<double>(members)},
                          arguments);
}

Totals totalsOf(Context& context, const Scan& scan, std::int32_t scale) {
    Totals totals;
    scan([&](const DeviceArray& array) {
        const std::int64_t count = product(array.size);
        std::vector<std::array<std::uint64_t, kFields>> parts(
            divideRoundingUp(count, voxelsPerGroup(context)));
        const auto bytes = std::as_writable_bytes(std::span(parts));
        const DeviceBuffer results = context.memory().bufferHolding(bytes);
        runOverChunks(context,
                      {.file = "reduce/summary.cl",
                       .name = "summarise",
                       .defines = {{"IN", dtypeName(array.dtype)}},
                       .trial = trySummarising},
                      count, {array, count, voxelsPerGroup(context), scale, results});
        context.transfers().read(results, bytes);
        totals.voxels += count;
        for (const auto& part : parts) {
            totals.add(part);
        }
    });
    return totals;
}

}  // namespace

std::optional<std::pair<double, double>> finiteRange(Context& context, DType dtype, const Scan& scan) {
    const Totals totals = totalsOf(context, scan, 0);
    if (totals.finite() == 0) {
        return {};
    }
    return std::pair{valueOfKey(totals.lowestKey, dtype), valueOfKey(totals.highestKey, dtype)};
}

bool isAllFinite(Context& context, const DeviceArray& array) {
    return isInteger(array.dtype) ||
           std::cmp_equal(totalsOf(context, scanOf(array), 0).finite(), product(array.size));
}

Summary summarise(Context& context, DType dtype, const Scan& scan) {
    Totals totals = totalsOf(context, scan, 0);
    const bool anyFinite = totals.finite() > 0;
    const double lowest = anyFinite ? valueOfKey(totals.lowestKey, dtype) : kInfinity;
    const double highest = anyFinite ? valueOfKey(totals.highestKey, dtype) : -kInfinity;
    Summary summary{.count = static_cast<std::int64_t>(totals.voxels - totals.nans),
                    .nans = static_cast<std::int64_t>(totals.nans),
                    .minimum = lowest,
                    .maximum = highest};
    if (totals.minusInfinities > 0) {
        summary.minimum = -kInfinity;
    }
    if (totals.plusInfinities > 0) {
        summary.maximum = kInfinity;
    }
    if (summary.count == 0) {
        summary.minimum = summary.maximum = summary.mean = summary.deviation = std::nan("");
        return summary;
    }
    if (totals.plusInfinities + totals.minusInfinities > 0) {
        summary.sum = summary.mean =
            (totals.plusInfinities > 0 ? kInfinity : 0) - (totals.minusInfinities > 0 ? kInfinity : 0);
        summary.deviation = std::nan("");
        return summary;
    }

    // Floats take a second pass, in fixed point just wide enough for the largest of them.
    int scale = 0;
    if (!isInteger(dtype)) {
        std::frexp(std::max(std::abs(lowest), std::abs(highest)), &scale);
        scale = kFixedPointBits - scale;
        totals = totalsOf(context, scan, scale);
    }
    const WideInteger zero(isInteger(dtype) ? keyOf(0, dtype) : std::uint64_t{1} << kFixedPointBits);
    const WideInteger count(totals.finite());
    const double sum = (totals.sum - count * zero).toDouble();
    const double spread = (count * totals.squares - totals.sum * totals.sum).toDouble();
    summary.sum = std::ldexp(sum, -scale);
    summary.mean = std::ldexp(sum / count.toDouble(), -scale);
    summary.deviation = std::ldexp(std::sqrt(spread) / count.toDouble(), -scale);
    return summary;
}

void countInto(Context& context, const DeviceArray& array, const KeyBins& bins,
               std::vector<std::uint64_t>& counts) {
    KernelSpec spec{.file = "reduce/histogram.cl",
                    .name = "count_bins",
                    .defines = {{"IN", dtypeName(array.dtype)}},
                    .trial = tryCounting};
    if (!bins.edges.empty()) {
        spec.defines["BY_EDGES"] = "1";
    }
    const DeviceBuffer edges = bins.edges.empty() ? nullptr : context.memory().tableOf(bins.edges);
    for (std::int64_t first = 0; first < product(array.size); first += kMostIn32BitCounts) {
        const std::int64_t count = std::min(product(array.size) - first, kMostIn32BitCounts);
        std::vector<std::uint32_t> part(counts.size());
        const auto bytes = std::as_writable_bytes(std::span(part));
        const DeviceBuffer onDevice = context.memory().bufferHolding(bytes);
        runOverChunks(context, spec, count,
                      {array, first, count, voxelsPerGroup(context), bins.lowest, bins.shift, edges,
                       KernelArgument::toInt(std::ssize(part)), onDevice});
        context.transfers().read(onDevice, bytes);
        std::ranges::transform(counts, part, counts.begin(), std::plus());
    }
}

}  // namespace voxkiln
