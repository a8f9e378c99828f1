#include "gui/model/preview/channel_scatter.h"

#include <cmath>

namespace voxkiln {
namespace {

std::vector<double> valuesInRow(const Volume& volume, const Index3& first, std::int64_t count) {
    std::vector<double> values(count);
    visitDType(volume.info().dtype, [&]<class Voxel>(Voxel) {
        std::ranges::transform(
            volume.voxels<Voxel>().subspan(offsetOf(first, volume.info().shape.space), count), values.begin(),
            [](Voxel voxel) { return static_cast<double>(voxel); });
    });
    return values;
}

template <class Visit>
void forEachPair(const Volume& first, const Volume& second, const Volume* mask, const Visit& visit) {
    const auto [depth, height, width] = first.info().shape.space;
    const Recorded recorded = first.info().recorded.sharedWith(second.info().recorded);
    forEachVoxelOf(Box3::of({depth, height, 1}), [&, row = Range{0, width}](const Index3& at) {
        for (const Range& run : recorded.inRow({}, at[kZ], at[kY], row)) {
            const auto valuesOf = [&](const Volume& volume) {
                return valuesInRow(volume, {at[kZ], at[kY], run.begin}, run.size());
            };
            const std::vector<double> a = valuesOf(first);
            const std::vector<double> b = valuesOf(second);
            const std::vector<double> counted =
                mask != nullptr ? valuesOf(*mask) : std::vector(a.size(), 1.0);
            for (std::size_t x = 0; x < a.size(); ++x) {
                if (counted[x] != 0 && std::isfinite(a[x]) && std::isfinite(b[x])) {
                    visit(std::array{a[x], b[x]});
                }
            }
        }
    });
}

}  // namespace

ChannelScatter ChannelScatter::of(const Volume& first, const Volume& second, const Volume* mask) {
    ChannelScatter scatter{.ranges = {{{HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, -HUGE_VAL}}}};
    bool isWhole = true;
    forEachPair(first, second, mask, [&](const std::array<double, 2>& pair) {
        for (std::size_t side = 0; side < pair.size(); ++side) {
            Interval& range = scatter.ranges[side];
            range = {std::min(range.low, pair[side]), std::max(range.high, pair[side])};
            isWhole = isWhole && pair[side] == std::floor(pair[side]);
        }
    });
    for (std::size_t side = 0; side < scatter.ranges.size(); ++side) {
        Interval& range = scatter.ranges[side];
        range = range.low <= range.high ? range : Interval{0, 0};
        scatter.bins[side] = kMostBins;
        // Bins that hold unequally many whole numbers would make stripes.
        if (isWhole || range.low == range.high) {
            const double width = std::ceil((range.high - range.low + 1) / kMostBins);
            scatter.bins[side] = std::llround(std::ceil((range.high - range.low + 1) / width));
            range = {range.low - 0.5, range.low - 0.5 + width * static_cast<double>(scatter.bins[side])};
        }
    }
    scatter.counts.resize(scatter.bins[0] * scatter.bins[1]);
    forEachPair(first, second, mask, [&](const std::array<double, 2>& pair) {
        const auto binOf = [&](std::size_t side) {
            const auto [low, high] = scatter.ranges[side];
            const auto count = static_cast<double>(scatter.bins[side]);
            return static_cast<std::int64_t>(std::fmin((pair[side] - low) / (high - low) * count, count - 1));
        };
        ++scatter.counts[binOf(1) * scatter.bins[0] + binOf(0)];
    });
    return scatter;
}

}  // namespace voxkiln
