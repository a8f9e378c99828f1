#include "core/pipeline/tiling.h"

#include <algorithm>
#include <limits>

#include "core/ops/sweep.h"
#include "core/pipeline/smaller_blocks.h"

namespace voxkiln {
namespace {

constexpr double kMostTiles = 1 << 24;
/// Files and transfers like whole planes best, and whole rows next.
constexpr Vector3 kPenalty{1, 1.05, 1.3};
/// The most extra work on halos that overlapping the transfers is worth.
constexpr double kStreamingOverhead = 1.25;
/// Each costs some waiting between threads, while the first and the last move in one direction only.
constexpr std::int64_t kStreamedSlabs = 8;
constexpr std::uint64_t kSmallestSlabBytes = 32 << 20;
constexpr std::uint64_t kLargestSlabBytes = 512 << 20;
constexpr std::int64_t kLeastVoxelsToShare = 1 << 18;

/// The pool may hand out a block a quarter larger than was asked for.
std::uint64_t withSlack(std::uint64_t bytes) {
    return bytes + bytes / 4;
}

bool arraysFit(const PlanCost& cost, const DeviceInfo& device) {
    // Half, to leave room for the padding of scratch arrays.
    return cost.largestArray <= device.largestAllocation && cost.largestPlane <= kLargestDevicePlane / 2;
}

struct Candidate {
    Index3 size{};
    double count = 1;
    PlanCost cost;
    std::uint64_t bytesNeeded = 0;
    bool fits = true;

    double read() const { return count * cost.voxelsRead; }
    double computed() const { return count * cost.voxelsComputed; }
    std::uint64_t bytesMoved() const { return cost.bytesRead + cost.resultBytes; }
};

/// The size of the blocks that the last step works in, or of one voxel.
Index3 grainOf(const NodeFrame& of, const Plan::Shortcuts& shortcuts) {
    const Plan plan = Plan::make(of, Box3::of({1, 1, 1}), shortcuts);
    return plan.jobs.back().isComputed() ? plan.jobs.back().box.size() : Index3{1, 1, 1};
}

class TileChooser {
public:
    TileChooser(const NodeFrame& of, const Box3& box, const Plan::Shortcuts& shortcuts,
                const DeviceInfo& device, const TileLimits& limits)
        : of_(of),
          box_(box),
          shortcuts_(shortcuts),
          device_(device),
          limits_(limits),
          grain_(grainOf(of, shortcuts)),
          whole_(assess(box.size())) {}

    Tiling choose() const {
        Candidate tile = whole_;
        while (!tile.fits) {
            const std::optional<Candidate> half = bestHalf(tile, false);
            if (!half || half->count > kMostTiles) {
                return {tile.size, std::numeric_limits<double>::infinity(), tile.bytesNeeded};
            }
            tile = *half;
        }
        // A source that is on the device already takes no work at all.
        const double waste =
            std::max(tile.read() + tile.computed(), 1.0) / std::max(whole_.read() + whole_.computed(), 1.0);
        const std::uint64_t slabBytes = std::clamp<std::uint64_t>(
            divideRoundingUp(static_cast<std::int64_t>(whole_.bytesMoved()), kStreamedSlabs),
            kSmallestSlabBytes, kLargestSlabBytes);
        // A CPU gains nothing from large slabs, and must fault in every page of them.
        const std::uint64_t target = device_.kind == DeviceKind::Cpu ? 2 * kSmallestSlabBytes : slabBytes;
        const auto isTooLarge = [&] {
            return static_cast<double>(whole_.bytesMoved()) / tile.count > static_cast<double>(target) ||
                   (tile.count < static_cast<double>(limits_.leastTiles) &&
                    product(tile.size) >= kLeastVoxelsToShare);
        };
        while (limits_.streams && isTooLarge()) {
            const std::optional<Candidate> half = bestHalf(tile, true);
            if (!half) {
                break;
            }
            tile = *half;
        }
        return {tile.size, waste, tile.bytesNeeded};
    }

private:
    /// Halos are widest in the middle, but a stack that repeats needs more pieces at a corner.
    Candidate assess(const Index3& size) const {
        Candidate candidate{size};
        Index3 middle = box_.begin();
        for (const Axis axis : kAxes) {
            middle[axis] += (box_[axis].size() - size[axis]) / 2 / grain_[axis] * grain_[axis];
            candidate.count *= static_cast<double>(divideRoundingUp(box_[axis].size(), size[axis]));
        }
        for (const Index3& corner : {box_.begin(), middle}) {
            const PlanCost cost = PlanCost::of(Plan::make(of_, Box3::at(corner, size), shortcuts_));
            // While one tile is computed, the next is read and the one before is written.
            const std::uint64_t neighbours = candidate.count > 1 ? cost.bytesRead + cost.resultBytes : 0;
            candidate.bytesNeeded = std::max(candidate.bytesNeeded, withSlack(cost.peakBytes + neighbours));
            candidate.fits =
                candidate.fits && candidate.bytesNeeded <= limits_.budget && arraysFit(cost, device_);
            candidate.cost = cost;
        }
        return candidate;
    }

    bool isWorthStreaming(const Candidate& tile, Axis cut) const {
        // The overlap of slabs in z is copied on the device and not read again.
        const double overlap = device_.kind == DeviceKind::Cpu ? 2 : 8;
        const bool isSlab = cut == kZ;
        return tile.fits && tile.computed() <= kStreamingOverhead * whole_.computed() &&
               tile.read() <= (isSlab ? overlap : kStreamingOverhead) * whole_.read();
    }

    std::optional<Candidate> bestHalf(const Candidate& tile, bool forStreaming) const {
        std::optional<Candidate> best;
        double leastWork = 0;
        for (const Axis axis : kAxes) {
            if (tile.size[axis] == 1) {
                continue;
            }
            Index3 size = tile.size;
            size[axis] = divideRoundingUp(size[axis], 2);
            // A block that two tiles share is computed for each.
            if (grain_[axis] < tile.size[axis]) {
                size[axis] = roundUp(size[axis], grain_[axis]);
            }
            const Candidate half = assess(size);
            if (forStreaming && isWorthStreaming(half, axis)) {
                return half;
            }
            const double work = (half.read() + half.computed()) * kPenalty[axis];
            if (!forStreaming && (!best || work < leastWork)) {
                best = half;
                leastWork = work;
            }
        }
        return best;
    }

    const NodeFrame& of_;
    const Box3& box_;
    const Plan::Shortcuts& shortcuts_;
    const DeviceInfo& device_;
    const TileLimits& limits_;
    Index3 grain_;
    Candidate whole_;
};

}  // namespace

Tiling chooseTiling(const NodeFrame& of, const Box3& box, const Plan::Shortcuts& shortcuts,
                    const DeviceInfo& device, const TileLimits& limits) {
    return TileChooser(of, box, shortcuts, device, limits).choose();
}

void Tiling::requireFit(const NodeFrame& step, const DeviceInfo& device, std::uint64_t budget) const {
    if (!fits()) {
        const bool isWhole =
            step.node->needsWholeInput || (step.task() != nullptr && step.task()->isEstimable());
        std::string remedy = isWhole ? "put a crop step before it" : "use a smaller window or block=";
        if (const std::optional<std::string> block = blockThatFits(step, device, budget)) {
            remedy = "set " + *block;
        }
        refuseDeviceMemory(step.node->name, bytesNeeded, budget, device, remedy);
    }
}

std::vector<Box3> Tiling::tilesOf(const Box3& box) const {
    std::vector<Box3> tiles;
    for (std::int64_t y = box[kY].begin; y < box[kY].end; y += tile[kY]) {
        for (std::int64_t x = box[kX].begin; x < box[kX].end; x += tile[kX]) {
            for (std::int64_t z = box[kZ].begin; z < box[kZ].end; z += tile[kZ]) {
                tiles.push_back(intersection(Box3::at({z, y, x}, tile), box));
            }
        }
    }
    return tiles;
}

bool fitsAlone(const Plan& plan, const DeviceInfo& device, const TileLimits& limits) {
    const PlanCost cost = PlanCost::of(plan);
    return withSlack(cost.peakBytes + cost.resultBytes) <= limits.budget && arraysFit(cost, device);
}

std::vector<Box3> halved(std::span<const Box3> tiles) {
    std::vector<Box3> halves;
    for (const Box3& tile : tiles) {
        const Axis axis = std::ranges::max(kAxes, {}, [&](Axis candidate) { return tile[candidate].size(); });
        Box3 first = tile;
        Box3 second = tile;
        first[axis].end = second[axis].begin = tile[axis].begin + tile[axis].size() / 2;
        if (!first.empty()) {
            halves.push_back(first);
        }
        halves.push_back(second);
    }
    return halves;
}

}  // namespace voxkiln
