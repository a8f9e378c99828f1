#include "core/ops/spots/peaks.h"

#include <utility>

#include "core/device/kernel_runner.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/objects/exchange.h"

namespace voxkiln {
namespace {

/// As in kernels/segment/peaks.cl.
struct ListedPeak {
    std::array<std::int32_t, 3> index;
    float value;
    std::array<float, 3> before;
    std::array<float, 3> after;
};

Spot spotAt(const ListedPeak& peak, const Index3& origin) {
    Spot spot{.strength = peak.value};
    for (const Axis axis : kAxes) {
        const double rise = spot.strength - peak.before[axis];
        const double fall = spot.strength - peak.after[axis];
        const double offset = (rise - fall) / (rise + fall) / 2;
        spot.voxel[axis] = origin[axis] + peak.index[axis];
        spot.position[axis] = static_cast<double>(spot.voxel[axis]) + (std::isfinite(offset) ? offset : 0);
    }
    return spot;
}

void tryListing(Context& context, const KernelSpec& /*kernel*/) {
    const Specimen response(context, DType::Float32, kSpecimenSize, 1e6);
    const Box3 box = response.array.box();
    const std::vector<Spot> spots = spotsIn(context, {response.array, box}, box, 0, {1, 1, 1});
    std::size_t count = 0;
    forEachVoxelOf(box, [&](const Index3& at) {
        const Box3 around = Box3::at(at, {1, 1, 1}).grown({1, 1, 1}, {1, 1, 1});
        if (response(at) == std::ranges::max(response.within(intersection(around, box))) &&
            count++ < spots.size()) {
            expectNumber(static_cast<double>(offsetOf(spots[count - 1].voxel, box.size())),
                         static_cast<double>(offsetOf(at, box.size())));
            expectNumber(spots[count - 1].strength, response(at));
        }
    });
    expectNumber(static_cast<double>(spots.size()), static_cast<double>(count));
}

}  // namespace

std::vector<Spot> spotsIn(Context& context, const Patch& response, const Box3& box, double threshold,
                          const Index3& separation) {
    constexpr std::int64_t kUsualVoxelsPerSpot = 1024;
    std::vector<ListedPeak> peaks;
    const std::int64_t usual = 1 + box.voxels() / kUsualVoxelsPerSpot;
    for (std::int64_t capacity = usual;;) {
        const DeviceBuffer count = zeroInt(context);
        // A list that turns out to be long is outside the budget.
        const DeviceBuffer listed = capacity > usual
                                        ? bufferOf(context, std::vector<ListedPeak>(capacity))
                                        : context.memory().allocateBytes(capacity * sizeof(ListedPeak));
        context.kernels().run(
            {.file = "segment/peaks.cl", .name = "list_peaks", .group = {1, 4, 32}, .trial = tryListing},
            {box.size(), 50 + static_cast<double>(product(separation))},
            {response.array, response.array.size, box.relativeTo(response.box).begin(), box.size(),
             separation, static_cast<float>(threshold), count, KernelArgument::toInt(capacity), listed});
        if (const std::int64_t found = readInt(context, count); std::exchange(capacity, found) >= found) {
            peaks = valuesIn<ListedPeak>(context, listed, found);
            break;
        }
    }
    std::vector<std::pair<std::int64_t, const ListedPeak*>> order;
    order.reserve(peaks.size());
    for (const ListedPeak& peak : peaks) {
        order.emplace_back(offsetOf({peak.index[kZ], peak.index[kY], peak.index[kX]}, response.array.size),
                           &peak);
    }
    std::ranges::sort(order, {}, [](const auto& entry) { return entry.first; });
    std::vector<Spot> spots(peaks.size());
    std::ranges::transform(order, spots.begin(), [&, origin = response.box.begin()](const auto& entry) {
        return spotAt(*entry.second, origin);
    });
    return spots;
}

}  // namespace voxkiln
