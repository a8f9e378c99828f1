#include "core/ops/engine/reduce.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/quirks.h"
#include "core/device/transfers.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/engine/totals.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kMostIn32BitCounts = std::int64_t{1} << 31;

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
        std::vector<Totals::Part> parts(divideRoundingUp(count, voxelsPerGroup(context)));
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
    const Totals first = totalsOf(context, scan, 0);
    const std::int32_t scale = first.scale(dtype);
    return (isInteger(dtype) || first.finite() == 0 ? first : totalsOf(context, scan, scale)).summary(dtype);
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
