#include "core/ops/segment/flood.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/device/kernel_runner.h"
#include "core/ops/segment/host_labels.h"

namespace voxkiln {
namespace {

class Neighbourhood {
public:
    Neighbourhood(Context& context, const Index3& size, int connectivity) : context_(context), size_(size) {
        requireFloodable(size);
        for (const Index3& offset : neighbourOffsets(connectivity)) {
            unsigned crosses = 0;
            for (const Axis axis : kAxes) {
                crosses |= edgeBits(axis, offset[axis]<0, offset[axis]> 0);
            }
            steps_.emplace_back(offsetOf(offset, size), crosses);
        }
    }

    /// Shows `visit` each neighbour of a voxel, in raster order. Throws Cancelled.
    template <class Visit>
    void around(std::uint32_t voxel, Visit visit) {
        if (++visits_ % 65536 == 0) {
            context_.kernels().throwIfCancelled();
        }
        unsigned edges = 0;
        std::uint32_t rest = voxel;
        for (const Axis axis : {kX, kY, kZ}) {
            const auto length = static_cast<std::uint32_t>(size_[axis]);
            edges |= edgeBits(axis, rest % length == 0, rest % length == length - 1);
            rest /= length;
        }
        for (const auto& [step, crosses] : steps_) {
            if ((edges & crosses) == 0) {
                visit(static_cast<std::uint32_t>(voxel + step));
            }
        }
    }

private:
    static unsigned edgeBits(Axis axis, bool first, bool last) {
        return ((first ? 1U : 0U) | (last ? 2U : 0U)) << (2 * axis);
    }

    Context& context_;
    Index3 size_;
    std::vector<std::pair<std::int64_t, unsigned>> steps_;
    std::uint32_t visits_ = 0;
};

struct WaitingVoxel {
    float height;
    std::uint32_t arrival;
    std::uint32_t voxel;

    bool operator<(const WaitingVoxel& other) const {
        return height != other.height ? height > other.height : arrival > other.arrival;
    }
};

}  // namespace

void requireFloodable(const Index3& size) {
    if (product(size) >= kOutsideFlood) {
        throw UsageError("it takes fewer than 2^32 voxels a stack; put a crop or a bin step before it");
    }
}

void flood(Context& context, const Volume& heights, Volume& labels, int connectivity) {
    Neighbourhood neighbours(context, labels.info().shape.space, connectivity);
    const std::span height = heights.voxels<float>();
    const std::span label = labels.voxels<std::uint32_t>();
    std::vector<WaitingVoxel> queue;
    // Pages that the queue never reaches cost nothing, while growing would hold two copies.
    queue.reserve(label.size() - std::ranges::count(label, kOutsideFlood));
    std::uint32_t arrivals = 0;
    const auto enqueue = [&](std::uint32_t voxel) {
        queue.push_back({std::isnan(height[voxel]) ? HUGE_VALF : height[voxel], arrivals++, voxel});
        std::push_heap(queue.begin(), queue.end());
    };
    for (std::uint32_t voxel = 0; voxel < label.size(); ++voxel) {
        if (label[voxel] != 0 && label[voxel] != kOutsideFlood) {
            bool canGrow = false;
            neighbours.around(voxel, [&](std::uint32_t other) { canGrow = canGrow || label[other] == 0; });
            if (canGrow) {
                enqueue(voxel);
            }
        }
    }
    while (!queue.empty()) {
        std::pop_heap(queue.begin(), queue.end());
        const std::uint32_t voxel = queue.back().voxel;
        queue.pop_back();
        neighbours.around(voxel, [&](std::uint32_t other) {
            if (label[other] == 0) {
                label[other] = label[voxel];
                enqueue(other);
            }
        });
    }
    std::ranges::replace(label, kOutsideFlood, 0U);
}

// The same regions as the regional minima of a reconstruction, in one visit of each voxel: the pits are
// filled by `depth`, deepest first, and one whose water meets that of an earlier one is no basin.
std::uint32_t seedBasins(Context& context, const Volume& heights, double depth, Volume& labels,
                         int connectivity) {
    constexpr std::uint32_t kSpilled = kOutsideFlood - 1;
    // Keeps float32's rounding from deciding for a pass that is exactly `depth` above.
    constexpr double kRounding = 1e-6;
    Neighbourhood neighbours(context, labels.info().shape.space, connectivity);
    const std::span height = heights.voxels<float>();
    const std::span label = labels.voxels<std::uint32_t>();
    std::vector<std::uint32_t> pits;
    for (std::uint32_t voxel = 0; voxel < label.size(); ++voxel) {
        bool isPit = label[voxel] == 0;
        if (isPit) {
            neighbours.around(voxel,
                              [&](std::uint32_t other) { isPit = isPit && height[other] >= height[voxel]; });
        }
        if (isPit) {
            pits.push_back(voxel);
        }
    }
    std::ranges::sort(pits, {}, [&](std::uint32_t voxel) { return std::pair(height[voxel], voxel); });

    std::uint32_t count = 0;
    std::vector<std::uint32_t> filled;
    for (const std::uint32_t pit : pits) {
        if (label[pit] != 0) {
            continue;
        }
        const double level = height[pit] * (height[pit] < 0 ? 1 - kRounding : 1 + kRounding) + depth;
        const std::uint32_t own = label[pit] = count + 1;
        bool spills = false;
        filled.assign(1, pit);
        for (std::size_t next = 0; next < filled.size(); ++next) {
            neighbours.around(filled[next], [&](std::uint32_t other) {
                if (label[other] == 0 && height[other] <= level) {
                    label[other] = own;
                    filled.push_back(other);
                }
                spills =
                    spills || (label[other] != 0 && label[other] != own && label[other] != kOutsideFlood);
            });
        }
        for (std::size_t next = 0; spills && next < filled.size(); ++next) {
            label[filled[next]] = kSpilled;
        }
        count += spills ? 0 : 1;
    }
    std::ranges::replace(label, kSpilled, 0U);
    return count;
}

}  // namespace voxkiln
