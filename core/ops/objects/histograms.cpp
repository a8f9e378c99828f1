#include "core/ops/objects/histograms.h"

#include <bit>
#include <numeric>

#include "core/ops/engine/keys.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/objects/labels.h"

namespace voxkiln {
namespace {

void tryCountingInBins(Context& context, const KernelSpec& kernel);

/// The pairs are an object's place in `sorted` and a bin, both counted from 1.
void countInBins(Context& context, const DeviceArray& labels, const DeviceArray& values,
                 std::span<const std::uint32_t> sorted, std::span<const ObjectBins> bins,
                 const std::function<void(const NumberedPair&)>& visit) {
    const auto launch = [&](const Box3& region, const DeviceBuffer& table, std::int32_t slots) {
        runOverRows(context,
                    {.file = "label/histograms.cl",
                     .name = "count_in_bins",
                     .defines = {{"IN", dtypeName(values.dtype)}},
                     .trial = tryCountingInBins},
                    region.size(),
                    {labels, values, labels.size, region.begin(), region.size(), bufferOf(context, sorted),
                     KernelArgument::toInt(std::ssize(sorted)), bufferOf(context, bins), table, slots},
                    100);
    };
    collectPairs(context, labels.box(), 256 * sorted.size(), launch, visit);
}

void tryCountingInBins(Context& context, const KernelSpec& kernel) {
    const DType dtype = kernel.type("IN");
    const Specimen labels(context, DType::UInt32, kSpecimenSize,
                          [](const Index3& at) { return static_cast<double>(at[kZ]); });
    const Specimen values(context, dtype, kSpecimenSize,
                          [](const Index3& at) { return static_cast<double>(at[kY]); });
    const ObjectBins bins = ObjectBins::ofKeys(keyOf(1, dtype), keyOf(5, dtype), 8);
    double weighted = 0;
    countInBins(context, labels.array, values.array, std::array<std::uint32_t, 1>{2}, std::array{bins},
                [&](const NumberedPair& pair) {
                    weighted += pair.value *
                                valueOfKey(bins.lowest + (std::uint64_t{pair.b - 1} << bins.shift), dtype);
                });
    expectNumber(weighted, 15.0 * kSpecimenSize[kX]);
}

void joinEqualBins(SparseHistogram& histogram) {
    std::ranges::sort(histogram);
    SparseHistogram joined;
    for (const auto& [bin, count] : histogram) {
        if (joined.empty() || joined.back().first != bin) {
            joined.emplace_back(bin, 0);
        }
        joined.back().second += count;
    }
    histogram = std::move(joined);
}

/// Where one voxel of an object is known to be: it has this rank among those within these keys.
struct RankSearch {
    std::uint64_t lowest = 0;
    std::uint64_t highest = 0;
    std::uint64_t rank = 0;

    bool isDone() const { return lowest == highest; }

    void narrow(const ObjectBins& bins, const SparseHistogram& histogram) {
        if (bins.lowest != lowest || bins.highest != highest) {
            return;
        }
        for (const auto& [bin, count] : histogram) {
            if (rank < count) {
                lowest += std::uint64_t{bin} << bins.shift;
                highest = lowest + std::min(highest - lowest, (std::uint64_t{1} << bins.shift) - 1);
                return;
            }
            rank -= count;
        }
        throw DeviceError("the device has counted an object's voxels differently in two passes");
    }
};

}  // namespace

ObjectBins ObjectBins::ofKeys(std::uint64_t lowest, std::uint64_t highest, int bits) {
    return {lowest, highest, std::max(static_cast<int>(std::bit_width(highest - lowest)) - bits, 0)};
}

std::vector<SparseHistogram> histogramsOfObjects(const ObjectsWithValues& objects,
                                                 const std::vector<ObjectBins>& bins) {
    Context& context = objects.sweep.context;
    std::vector<SparseHistogram> histograms(bins.size());
    for (const Box3& piece : objects.pieces) {
        const DeviceArray labels = objects.labels.load(piece);
        std::vector<std::size_t> places;
        std::vector<std::uint32_t> sorted;
        std::vector<ObjectBins> own;
        for (const std::uint32_t label : labelsIn(context, labels)) {
            const std::size_t place =
                std::ranges::lower_bound(objects.sorted, label) - objects.sorted.begin();
            if (place < bins.size() && objects.sorted[place] == label &&
                bins[place].lowest <= bins[place].highest) {
                places.push_back(place);
                sorted.push_back(label);
                own.push_back(bins[place]);
            }
        }
        if (!places.empty()) {
            countInBins(context, labels, objects.values.load(piece), sorted, own,
                        [&](const NumberedPair& pair) {
                            histograms[places[pair.a - 1]].emplace_back(pair.b - 1, pair.value);
                        });
        }
        for (const std::size_t place : places) {
            joinEqualBins(histograms[place]);
        }
        objects.sweep.advance(0);
    }
    return histograms;
}

std::vector<double> mediansOfObjects(const ObjectsWithValues& objects,
                                     const std::vector<Summary>& summaries) {
    const DType dtype = objects.values.dtype;
    std::vector<std::array<RankSearch, 2>> middles;
    for (const Summary& summary : summaries) {
        const auto count = static_cast<std::uint64_t>(summary.count);
        const RankSearch lower = count == 0 ? RankSearch{}
                                            : RankSearch{keyOf(summary.minimum, dtype),
                                                         keyOf(summary.maximum, dtype), (count - 1) / 2};
        middles.push_back({lower, {lower.lowest, lower.highest, count / 2}});
    }
    while (
        !std::ranges::all_of(middles, [](const auto& two) { return two[0].isDone() && two[1].isDone(); })) {
        std::vector<ObjectBins> bins;
        for (const auto& two : middles) {
            const RankSearch& open = two[0].isDone() ? two[1] : two[0];
            bins.push_back(open.isDone() ? ObjectBins{} : ObjectBins::ofKeys(open.lowest, open.highest, 8));
        }
        const std::vector<SparseHistogram> histograms = histogramsOfObjects(objects, bins);
        for (std::size_t object = 0; object < middles.size(); ++object) {
            for (RankSearch& search : middles[object]) {
                search.narrow(bins[object], histograms[object]);
            }
        }
    }
    std::vector<double> medians;
    for (const auto& [lower, upper] : middles) {
        const double low = valueOfKey(lower.lowest, dtype);
        const double high = valueOfKey(upper.lowest, dtype);
        medians.push_back(summaries[medians.size()].count == 0 ? std::nan("")
                          : low == high                        ? low
                                                               : low / 2 + high / 2);
    }
    return medians;
}

}  // namespace voxkiln
